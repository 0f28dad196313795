/* cli/doctor_accuracy.h: the part of `tickprof doctor` that measures the clocks and the error. */
#ifndef CLI_DOCTOR_ACCURACY_H
#define CLI_DOCTOR_ACCURACY_H

#include "cli/doctor_trial.h"

/* Runs the workload, and prints the architecture's heading and figures, or their JSON members.
   Where there are none it prints why, and then fails. */
void accuracy_measure(struct trial *trial);

#endif
