#include "probes/runtimes/agent/jvm_caches.h"

#include <string.h>

#include "probes/runtimes/agent/jvm_classes.h"

/* Tomcat counts the first 20,000 strings that it decodes, and then keeps the commonest 200. */
static const char CLASS[] = "org.apache.tomcat.util.buf.StringCache", FIELD[] = ".bcStats";
enum { MOST_BYTES = 20000 * 512 };

enum { CLASS_TAG = -1 };

static uintptr_t cache_class; /* a weak reference, or 0 */
static int cache_field;
static int64_t cache_tag; /* new for each measurement, so that none need be cleared */

static void adopt(jvm_interface tools, jvm_interface jni, void *class)
{
    char name[JVM_LONGEST_NAME];
    for (int field = jvm_first_field(tools, jni, class);
         !cache_class && jvm_field_name(tools, jni, class, field, name); field++)
        if (!strcmp(name + strlen(CLASS), FIELD) &&
            !JVMTI(tools, SET_TAG, class, (int64_t)CLASS_TAG)) {
            cache_class = JNI(jni, NEW_WEAK_REFERENCE, class);
            cache_field = field;
        }
}

static void find_class(jvm_interface tools, jvm_interface jni)
{
    static int searched;
    int count;
    void **classes;
    if (JVMTI(tools, GET_LOADED_CLASSES, &count, &classes))
        return;
    for (int i = 0; count != searched && i < count; i++) {
        char name[JVM_LONGEST_NAME];
        jvm_class_name(tools, classes[i], name);
        if (!strcmp(name, CLASS))
            adopt(tools, jni, classes[i]);
    }
    searched = count;
    JVMTI(tools, DEALLOCATE, classes);
}

static bool is_the_cache(int kind, const int *field, const int64_t *referrer)
{
    return kind == BY_STATIC_FIELD && *referrer == CLASS_TAG && *field == cache_field;
}

static int add_contents(int kind, const int *field, int64_t class_tag, int64_t referrer_class_tag,
                        int64_t size, int64_t *tag, const int64_t *referrer, int length, void *sum)
{
    (void)class_tag, (void)referrer_class_tag, (void)length;
    bool is_within = (kind == BY_FIELD || kind == BY_ELEMENT) && *referrer == cache_tag;
    if (*tag == cache_tag || *tag == CLASS_TAG ||
        !(is_within || is_the_cache(kind, field, referrer)))
        return 0;
    *tag = cache_tag;
    return (*(int64_t *)sum += size) > MOST_BYTES ? ABORT : VISIT;
}

static int take_shared(int kind, const int *field, int64_t class_tag, int64_t referrer_class_tag,
                       int64_t size, int64_t *tag, const int64_t *referrer, int length, void *sum)
{
    (void)class_tag, (void)referrer_class_tag, (void)length;
    if (is_the_cache(kind, field, referrer))
        return 0;
    if (*tag == cache_tag) {
        *tag = 0;
        *(int64_t *)sum -= size;
    }
    return VISIT;
}

int64_t jvm_caches_measure(jvm_interface tools, jvm_interface jni)
{
    enum { LEAST_BYTES = 4096 }; /* less is not worth a walk of the whole heap */
    if (jvm_failed(JNI(jni, PUSH_LOCAL_FRAME, MOST_LOCAL_REFERENCES)))
        return 0;
    if (!cache_class)
        find_class(tools, jni);
    void *class = (void *)JNI(jni, NEW_LOCAL_REFERENCE, cache_class);
    int64_t bytes = 0;
    cache_tag++;
    bool measured = class && jvm_follow(tools, class, add_contents, &bytes) &&
                    bytes >= LEAST_BYTES && bytes <= MOST_BYTES &&
                    jvm_follow(tools, NULL, take_shared, &bytes);
    JNI(jni, POP_LOCAL_FRAME, NULL);
    cache_tag += !measured;
    return measured ? bytes : 0;
}

bool jvm_caches_hold(jvm_interface tools, uintptr_t reference)
{
    return cache_class && jvm_tag(tools, reference) == cache_tag;
}
