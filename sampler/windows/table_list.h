/* sampler/windows/table_list.h: lets a walk use this process's tables for generated code. */
#ifndef SAMPLER_WINDOWS_TABLE_LIST_H
#define SAMPLER_WINDOWS_TABLE_LIST_H

#include "sampler/unwind/unwind.h"

/* The walk then reads them under the fault guard, takes no lock and keeps the last error. Nothing
   is done until it meets generated code. i686 has no such tables. */
void table_list_allow(struct walk *walk);

#endif
