/* report/analysis/annotated_code.h: the instructions of an annotation. */
#ifndef REPORT_ANALYSIS_ANNOTATED_CODE_H
#define REPORT_ANALYSIS_ANNOTATED_CODE_H

#include "report/analysis/annotation.h"

/* Fills in `instructions` and `lacks_code`. */
void annotation_add_code(struct annotator *annotator, struct annotation *annotation);

#endif
