/* launch/own_user.h: opens an object to all of the user's processes. */
#ifndef LAUNCH_OWN_USER_H
#define LAUNCH_OWN_USER_H

#include "win/nt.h"

/* What an elevated launcher makes is otherwise closed to the same user's ordinary processes. */
void own_user_admit(HANDLE object);

#endif
