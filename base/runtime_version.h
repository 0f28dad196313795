/* base/runtime_version.h: which runtimes and launchers may work together. */
#ifndef BASE_RUNTIME_VERSION_H
#define BASE_RUNTIME_VERSION_H

/* Only those with the same number share anything. Raise it with any change to what they share: the
   vtable (runtime/core/copies.h), the tables of arcs (gmon/arcs_layout.h, base/open_calls.h), or
   what lies in memory from launch_share. Numbers below 1000 are taken. */
#define RUNTIME_VERSION 1003U

#endif
