/* runtime/hooks/exits.h: catches every way in which the process can end, and ends the profile
 * first. */
#ifndef RUNTIME_HOOKS_EXITS_H
#define RUNTIME_HOOKS_EXITS_H

#include "record/modules.h"

/* Installs the crash filter. Call it before exits_intercept. */
void exits_open(void);

/* Redirects the module's ways out of the process through the runtime. As intercept_imports. */
bool exits_intercept(struct module *module);

bool exits_process_is_ending(void);

/* Stops sampling for good and writes the files. Calls are still counted while the process ends,
   so each further call writes the files again if any were. */
void profile_end(void);

/* The instance's clean_up and notice. */
void exits_clean_up(bool for_good);
void exits_notice(uint32_t reason);

/* That of the program's last thread, once all have ended. */
uint32_t exits_last_exit_code(void);

#endif
