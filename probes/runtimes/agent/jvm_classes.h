/* The names of Java's classes and fields. These leave local references behind. */
#pragma once

#include "probes/runtimes/agent/jvm_api.h"

enum { JVM_LONGEST_NAME = 512 };

void jvm_class_name(jvm_interface tools, void *class, char *name);
/* The number that a heap walk gives to the first field which the class itself declares. */
int jvm_first_field(jvm_interface tools, jvm_interface jni, void *class);
/* The number of the first that it inherits: those of interfaces come before. */
int jvm_first_inherited_field(jvm_interface tools, jvm_interface jni, void *class);
/* "Class.field", by the class that declares it. False if the class has no such number. */
bool jvm_field_name(jvm_interface tools, jvm_interface jni, void *class, int number, char *name);
