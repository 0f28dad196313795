/* launch/own_user.c: sets an object's access rules. */
#include "launch/own_user.h"

#include "base/text.h"

#include <sddl.h>

#define ADVAPI L"advapi32.dll"

void own_user_admit(HANDLE object)
{
    union {
        TOKEN_USER token;
        uint8_t room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
    } user;
    HANDLE token = NULL;
    DWORD bytes = 0;
    char *sid = NULL;
    struct text rules = {0};
    PSECURITY_DESCRIPTOR descriptor = NULL;
    if (!nt_load(ADVAPI) ||
        !NT_CALL(ADVAPI, OpenProcessToken)(GetCurrentProcess(), TOKEN_QUERY, &token))
        return;
    if (NT_CALL(ADVAPI, GetTokenInformation)(token, TokenUser, &user, sizeof user, &bytes) &&
        NT_CALL(ADVAPI, ConvertSidToStringSidA)(user.token.User.Sid, &sid))
        text_add_all(&rules, "D:(A;;GA;;;SY)(A;;GA;;;BA)(A;;GA;;;", sid, ")", NULL);
    if (sid && NT_CALL(ADVAPI, ConvertStringSecurityDescriptorToSecurityDescriptorA)(
                   text_string(&rules), SDDL_REVISION_1, &descriptor, NULL))
        NT_CALL(ADVAPI, SetKernelObjectSecurity)(object, DACL_SECURITY_INFORMATION, descriptor);
    LocalFree(descriptor);
    LocalFree(sid);
    text_free(&rules);
    CloseHandle(token);
}
