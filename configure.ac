AC_INIT([tickprof], [0.1.0])
AC_CONFIG_SRCDIR([record/format.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AS
: "${AR_FLAGS=cr}" "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB

# The runtime is built for Windows hosts, and the command wherever libbfd is found.
AS_CASE([$host_os], [mingw* | cygwin* | msys*], [windows=yes], [windows=no])
AM_CONDITIONAL([WINDOWS], [test "$windows" = yes])
AS_IF([test "$windows" = yes], [
    AS_CASE([$host_cpu], [x86_64 | i?86], [],
        [AC_MSG_ERROR([the runtime supports x86_64 and i686, not $host_cpu])])
    AS_IF([test "$cross_compiling" = yes],
        [AC_CHECK_PROGS([CC_FOR_BUILD], [cc gcc clang])], [: "${CC_FOR_BUILD=$CC}"])
    AS_IF([test -z "$CC_FOR_BUILD"],
        [AC_MSG_ERROR([the build needs a C compiler for this machine too; set CC_FOR_BUILD])])
    AS_CASE([$build_os], [mingw* | cygwin* | msys*], [EXEEXT_FOR_BUILD=.exe])
    # Clang lacks these flags of GCC's, and turns no loop of freestanding code into a call in any case.
    AC_CHECK_DECL([__clang__], [RUNTIME_CC_FLAGS=-Wframe-larger-than=3500], [
        RUNTIME_CC_FLAGS="-Wstack-usage=3500 -fno-tree-loop-distribute-patterns"
        RUNTIME_CC_FLAGS="$RUNTIME_CC_FLAGS -fno-reorder-functions -fno-reorder-blocks-and-partition"
    ], [ ])
])
AC_ARG_VAR([CC_FOR_BUILD], [when cross-compiling, the C compiler for this machine])
AC_SUBST([EXEEXT_FOR_BUILD])
AC_SUBST([RUNTIME_CC_FLAGS])

# A Cygwin compiler would make the launcher a Cygwin program, which gets no Windows command line
# from a Cygwin parent, and cannot pass on a Windows exit status.
AC_ARG_VAR([MINGW_CC], [on Cygwin and MSYS2, the mingw-w64 compiler that builds the launcher])
AS_CASE([$host_os], [cygwin* | msys*], [
    AC_CHECK_PROGS([MINGW_CC], [$host_cpu-w64-mingw32-gcc])
    AS_IF([test -n "$MINGW_CC"], [launcher=cross], [
        launcher=no
        AC_MSG_WARN([not building the launcher, so 'tickprof run' and 'tickprof attach' will not work;
install $host_cpu-w64-mingw32-gcc, or set MINGW_CC, and run configure again])])
], [launcher=$windows])
AM_CONDITIONAL([LAUNCHER], [test "$launcher" = yes])
AM_CONDITIONAL([CROSS_LAUNCHER], [test "$launcher" = cross])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNINGS="-Wall -Wextra -Wconversion -Wsign-conversion -Wshadow -Wcast-qual -Wundef -Wvla"
WARNINGS="$WARNINGS -Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition -Wwrite-strings"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

# TICKPROF_DEFAULT(option, SETTING, pattern, allowed)
m4_define([TICKPROF_DEFAULT], [
    AC_ARG_WITH([default-$1],
        [AS_HELP_STRING([--with-default-$1=VALUE], [the default of TICKPROF_$2: $4])],
        [AS_IF([printf '%s\n' "$withval" | grep -Eiqx '$3'],
            [AC_DEFINE_UNQUOTED([TICKPROF_DEFAULT_$2], ["$withval"])],
            [AC_MSG_ERROR([--with-default-$1 is '$withval', but must be $4])])])])
TICKPROF_DEFAULT([rate], [RATE], [@<:@1-9@:>@@<:@0-9@:>@{0,3}|10000], [1 to 10000])
TICKPROF_DEFAULT([threads], [THREADS], [all|registered], [all or registered])
TICKPROF_DEFAULT([stacks], [STACKS], [on|off], [on or off])
TICKPROF_DEFAULT([calls], [CALLS], [none|(,?(app|all|getprocaddress|@<:@^,".@:>@+\.@<:@^,"@:>@+))+],
    [none or app or all or file names])
TICKPROF_DEFAULT([out], [OUT], [@<:@^\"*?<>|@:>@+], [a folder written with forward slashes])

m4_include([m4/command.m4])
m4_include([m4/tests.m4])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
