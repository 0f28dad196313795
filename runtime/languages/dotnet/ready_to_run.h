/* runtime/languages/dotnet/ready_to_run.h: finds where a precompiled method ends. */
#ifndef RUNTIME_LANGUAGES_DOTNET_READY_TO_RUN_H
#define RUNTIME_LANGUAGES_DOTNET_READY_TO_RUN_H

#include "pe/pe.h"

/* The size of the x86_64 method that starts at `rva`, with its catch and finally blocks, or 0. */
uint32_t ready_to_run_method_bytes(const struct pe_image *image, uint32_t rva);

#endif
