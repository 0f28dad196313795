/* Functions of one line each, for scripted recordings. REBUILT moves them all. */
static volatile int flag;

/* clang-format off */
#define STEP(name, amount) void name(void); void name(void) { flag += (amount); }
#ifdef REBUILT
STEP(added, 4)
#endif
STEP(parse, 1)
STEP(collect, 2)
STEP(a_function_with_a_name_that_is_far_too_long_for_any_narrow_terminal_to_show, 3)
/* clang-format on */

int main(void)
{
    return flag;
}
