/* A schedule in words. Each function writes part of a line. */
#ifndef FRIT_LOWER_SCHEDULE_DESCRIBE_H
#define FRIT_LOWER_SCHEDULE_DESCRIBE_H

#include "lower/schedule/schedule.h"

void describe_layout(rt_text *text, const kernel_schedule *schedule);
void describe_items(rt_text *text, const kernel_schedule *schedule);
void describe_cost(rt_text *text, const kernel_schedule *schedule);
void describe_stage(rt_text *text, const kernel_schedule *schedule, const stage_schedule *stage);
/* How an array gets from or to memory. Nothing for plain loads and stores. */
void describe_transport(rt_text *text, const kernel_schedule *schedule,
                        const schedule_array *array);

#endif
