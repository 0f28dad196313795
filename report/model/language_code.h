/* report/model/language_code.h: recognises the standard libraries of Go and Rust, and the packages
   that their tools download. */
#ifndef REPORT_MODEL_LANGUAGE_CODE_H
#define REPORT_MODEL_LANGUAGE_CODE_H

#include <stdbool.h>

/* Whether a function with a file of Go's is a library's. Go writes paths with forward slashes. */
bool go_code_is_library(const char *name, const char *file);

/* For a demangled name of Rust's whose file is not known. */
bool rust_name_is_library(const char *name);

#endif
