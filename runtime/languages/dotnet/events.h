/* runtime/languages/dotnet/events.h: reads the ETW events in which .NET tells of its methods. */
#ifndef RUNTIME_LANGUAGES_DOTNET_EVENTS_H
#define RUNTIME_LANGUAGES_DOTNET_EVENTS_H

#include "base/text.h"

enum dotnet_event {
    DOTNET_METHOD_LOADED = 143,     /* MethodLoadVerbose: once for each tier, and for stubs */
    DOTNET_METHOD_UNLOADED = 144,   /* MethodUnloadVerbose */
    DOTNET_METHOD_PRECOMPILED = 159 /* R2RGetEntryPoint, which gives no size */
};

struct dotnet_method {
    uint64_t address, bytes;
    struct text name; /* Namespace.Class.Method */
    bool is_library;
};

/* `payload` is aligned. Returns false if it is cut short, or memory ran out. Either way, `method`
   starts zeroed and the caller frees its name. */
bool dotnet_event_read(enum dotnet_event event, const uint8_t *payload, size_t size,
                       struct dotnet_method *method);

#endif
