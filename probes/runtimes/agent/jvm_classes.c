#include "probes/runtimes/agent/jvm_classes.h"

#include <stdio.h>
#include <string.h>

enum { MOST_INTERFACES = 256 };

/* As the source has it: [Ljava/lang/String; is java.lang.String[]. A lambda's class has a number
 * and an address that differ from run to run, which are left out. */
void jvm_class_name(jvm_interface tools, void *class, char *name)
{
    static const char codes[] = "ZBCSIJFD", lambda[] = "$$Lambda";
    static const char *const primitives[] = { "boolean", "byte", "char",  "short",
                                              "int",     "long", "float", "double" };
    char *signature;
    *name = '\0';
    if (JVMTI(tools, GET_CLASS_SIGNATURE, class, &signature, NULL))
        return;
    size_t dimensions = strspn(signature, "[");
    const char *element = signature + dimensions, *code = strchr(codes, *element);
    const char *text = code && *code ? primitives[code - codes] : element + 1;
    const char *generated = strstr(text, lambda);
    size_t length = generated ? generated - text + strlen(lambda) : strcspn(text, ".;"), at = 0;
    for (; at < length && at < JVM_LONGEST_NAME - 1; at++)
        name[at] = text[at] == '/' ? '.' : text[at];
    for (; dimensions-- && at < JVM_LONGEST_NAME - 2; at += 2)
        memcpy(name + at, "[]", sizeof "[]");
    name[at] = '\0';
    JVMTI(tools, DEALLOCATE, signature);
}

static void *superclass(jvm_interface jni, void *class)
{
    return (void *)JNI(jni, GET_SUPERCLASS, class);
}

static int count_fields(jvm_interface tools, void *class)
{
    int count;
    void **fields;
    if (JVMTI(tools, GET_FIELDS, class, &count, &fields))
        return 0;
    JVMTI(tools, DEALLOCATE, fields);
    return count;
}

typedef struct {
    void *items[MOST_INTERFACES];
    size_t count;
} interface_set;

static void add_interfaces(jvm_interface tools, jvm_interface jni, void *class, interface_set *set)
{
    int count;
    void **direct;
    if (JVMTI(tools, GET_INTERFACES, class, &count, &direct))
        return;
    for (int i = 0; i < count; i++) {
        size_t at = 0;
        while (at < set->count && !(uint8_t)JNI(jni, IS_SAME_OBJECT, set->items[at], direct[i]))
            at++;
        if (at == set->count && at < MOST_INTERFACES)
            set->items[set->count++] = direct[i];
    }
    JVMTI(tools, DEALLOCATE, direct);
}

int jvm_first_inherited_field(jvm_interface tools, jvm_interface jni, void *class)
{
    interface_set set = { .count = 0 };
    for (; class; class = superclass(jni, class))
        add_interfaces(tools, jni, class, &set);
    int number = 0;
    for (size_t i = 0; i < set.count; i++) {
        add_interfaces(tools, jni, set.items[i], &set);
        number += count_fields(tools, set.items[i]);
    }
    return number;
}

int jvm_first_field(jvm_interface tools, jvm_interface jni, void *class)
{
    int number = jvm_first_inherited_field(tools, jni, class);
    while ((class = superclass(jni, class)))
        number += count_fields(tools, class);
    return number;
}

bool jvm_field_name(jvm_interface tools, jvm_interface jni, void *class, int number, char *name)
{
    number -= jvm_first_field(tools, jni, class);
    while (number < 0 && (class = superclass(jni, class)))
        number += count_fields(tools, class);
    int count;
    void **fields;
    char *field;
    if (!class || JVMTI(tools, GET_FIELDS, class, &count, &fields))
        return false;
    bool found =
        number < count && !JVMTI(tools, GET_FIELD_NAME, class, fields[number], &field, NULL, NULL);
    JVMTI(tools, DEALLOCATE, fields);
    if (!found)
        return false;
    jvm_class_name(tools, class, name);
    size_t length = strlen(name);
    snprintf(name + length, JVM_LONGEST_NAME - length, ".%s", field);
    JVMTI(tools, DEALLOCATE, field);
    return true;
}
