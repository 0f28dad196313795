/* cli/doctor_checks.h: the parts of `tickprof doctor` that pass or fail. */
#ifndef CLI_DOCTOR_CHECKS_H
#define CLI_DOCTOR_CHECKS_H

#include "cli/doctor_trial.h"

enum { CHECK_COUNT = 4 };

/* Runs a check and prints its line, or its JSON member. Fails afterwards if it did not pass. */
void check_perform(struct trial *trial, size_t index);

#endif
