/* Included ahead of every file. The probe is preloaded into whatever the target starts, and a
 * loader ends a program when a library lacks a symbol or a version. So the probe names no library
 * and no version, and needs only what musl and old releases of glibc have too. The rest is weak,
 * and used only if next_is_supported. */
#pragma once

#pragma weak __cxa_thread_atexit_impl
#pragma weak __cmsg_nxthdr
#pragma weak __libc_single_threaded
#pragma weak __libc_stack_end
#pragma weak __register_atfork
#pragma weak _r_debug
#pragma weak dladdr1
#pragma weak dlerror
#pragma weak dlopen
#pragma weak dlsym
#pragma weak fstat
#pragma weak gettid
#pragma weak pthread_attr_getstack
#pragma weak pthread_attr_getstacksize
#pragma weak pthread_key_create
#pragma weak pthread_setspecific
#pragma weak pthread_sigmask
#pragma weak stat
#pragma weak tgkill
