/* report/model/short_name.h: a C++ function's name, cut down to what a person calls it. */
#ifndef REPORT_MODEL_SHORT_NAME_H
#define REPORT_MODEL_SHORT_NAME_H

#define ELLIPSIS "\xe2\x80\xa6"
#define SHORT_ARGUMENTS "<" ELLIPSIS ">"

/* Takes a name as GNU's or Microsoft's demangler writes it. Drops its return type, parameters,
   qualifiers, ABI tags and anonymous namespaces, and puts ELLIPSIS for template arguments. Returns
   a string in the arena; or `name` itself, if that is plain or is not well formed. */
const char *short_name_of(const char *name);

#endif
