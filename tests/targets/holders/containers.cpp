// Keeps and loses objects in the standard containers, amid churn that leaves stale pointers about.
// Each line of input is one cycle. Each function says where its blocks end up.
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#define NAMED __attribute__((noinline))

struct Material {
    std::string name;
    std::vector<float> params;
};
struct Entity {
    virtual ~Entity() = default;
};
struct Monster : Entity {
    std::vector<char> route;
};
struct Child;
struct Parent {
    long id;
    std::shared_ptr<Child> child;
};
struct Child {
    double weight[3];
    std::shared_ptr<Parent> owner;
};
struct Link {
    Link *next;
    char payload[40];
};
struct World {
    int tick;
    std::vector<std::unique_ptr<Entity>> entities;
    std::map<int, std::string> names;
};
struct Session {
    std::vector<std::string> history;
};

struct {
    int version = 1;
    std::unordered_map<long, Material *> materials;
} g_registry;

namespace ui
{
struct Bus {
    std::list<std::shared_ptr<Entity>> listeners;
    std::vector<std::function<void()>> callbacks;
} bus;
} // namespace ui

std::vector<std::string> g_chat;
thread_local std::vector<int *> t_scratch;
static void *volatile sink;

static void lose(void *block)
{
    sink = block;
    sink = nullptr;
}

NAMED World &world()
{
    static World *instance = new World;
    return *instance;
}

NAMED void add_material(long id)
{
    auto *material = new Material;
    material->params.resize(20);
    g_registry.materials[id * 7919] = material;
}

NAMED void spawn_monster()
{
    auto monster = std::make_unique<Monster>();
    monster->route.resize(100);
    world().entities.push_back(std::move(monster));
}

NAMED void name_entity(int id)
{
    world().names[id] = std::string(50, 'n');
}

NAMED void listen()
{
    ui::bus.listeners.push_back(std::make_shared<Monster>());
}

NAMED void subscribe()
{
    auto material = std::make_shared<Material>();
    ui::bus.callbacks.emplace_back([material] { lose(material.get()); });
}

NAMED void log_command(Session &session)
{
    session.history.emplace_back(60, 'h');
}

NAMED void chat()
{
    g_chat.emplace_back(60, 'c');
}

NAMED void keep_scratch()
{
    t_scratch.push_back(new int[9]());
}

NAMED void make_family()
{
    auto parent = std::make_shared<Parent>();
    parent->child = std::make_shared<Child>();
    parent->child->owner = parent;
}

NAMED void lose_list()
{
    Link *head = nullptr;
    for (int i = 0; i < 5; i++) {
        Link *link = new Link;
        link->next = head;
        lose(head = link);
    }
}

NAMED void lose_buffer()
{
    lose(malloc(24 + 16 * (rand() % 30)));
}

NAMED void churn()
{
    static void *ring[64];
    std::vector<void *> temporaries;
    temporaries.reserve(20);
    for (int i = 0; i < 20; i++)
        temporaries.push_back(malloc(16 + rand() % 400));
    for (void *temporary : temporaries)
        free(temporary);
    void *&slot = ring[rand() % 64];
    free(slot);
    slot = malloc(16 + rand() % 600);
}

int main()
{
    Session session;
    char line[64];
    int id = 0;
    for (puts("ready"); fflush(stdout), fgets(line, sizeof line, stdin); puts("done"))
        for (int round = 0; round < 10; round++, id++) {
            add_material(id);
            spawn_monster();
            name_entity(id);
            churn();
            listen();
            subscribe();
            log_command(session);
            chat();
            keep_scratch();
            make_family();
            churn();
            lose_list();
            lose_buffer();
        }
}
