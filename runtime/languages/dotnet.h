/* runtime/languages/dotnet.h: names the code that .NET runs. */
#ifndef RUNTIME_LANGUAGES_DOTNET_H
#define RUNTIME_LANGUAGES_DOTNET_H

#include "runtime/languages/language.h"

extern const struct language dotnet_language;

#endif
