/* sampler/unwind/unwind.h: walks a copy of a stack, with no lock and no help from the system. */
#ifndef SAMPLER_UNWIND_UNWIND_H
#define SAMPLER_UNWIND_UNWIND_H

#include "base/open_calls.h"
#include "record/frame_tree.h"
#include "sampler/unwind/eh_frame.h"
#include "sampler/unwind/function_tables.h"

/* Numbered as the processor does, and so as x86_64 unwind codes and i686 DWARF do. */
enum { REGISTER_SP = 4, REGISTER_BP = 5, REGISTER_COUNT = 16 };

struct registers {
    uint64_t pc;
    uint64_t general[REGISTER_COUNT];
};

enum { STACK_COPY_MAX_BYTES = 8 << 20, STACK_END_BYTES = STACK_COPY_MAX_BYTES / 2 };

struct stack_copy {
    const uint8_t *bytes;
    size_t size;       /* on the stack, with the hole */
    uint64_t address;  /* where bytes[0] stood */
    size_t hole_bytes; /* that were not copied, after the first STACK_END_BYTES */
};

/* Returns how many bytes it has copied. */
typedef size_t stack_reader(void *context, uint8_t *to, uintptr_t from, size_t bytes);

/* Copies a stack of `bytes`, or if that is over STACK_COPY_MAX_BYTES, its two ends. */
struct stack_copy stack_copy_ends(uint8_t *to, uintptr_t sp, size_t bytes, stack_reader *read,
                                  void *context);

struct walked_frame {
    struct module *module; /* or NULL */
    uint64_t address;      /* as in struct record_frame */
    bool is_profiler;
    uint64_t sp; /* just above the return address that led to it; 0 if that is not known */
};

enum { CODE_PAGE_BYTES = 4096 };

/* Reads generated code, which lies in no module. The owner of a walk sets the first two fields. */
struct code_window {
    /* Returns false unless the page is executable. With NULL, no such code is read. */
    bool (*copy_page)(void *process, uint64_t address, uint8_t *to);
    void *process;
    uint64_t address; /* where bytes[0] stood, or 0 */
    struct pe_image image;
    uint8_t bytes[2 * CODE_PAGE_BYTES];
};

enum { WALK_INNER_FRAMES = 512, WALK_OUTER_FRAMES = 256 }; /* kept of a stack that is too deep */

/* The innermost frame first. There is always one. In a stack that is too deep, a frame at
   RECORD_FRAMES_LEFT_OUT stands for the middle. */
struct walk {
    struct walked_frame frames[RECORD_MAX_FRAMES];
    size_t count;
    bool complete; /* it ends at the thread's root, and has no gap but that frame */

    const struct goroutine *goroutine; /* the walk's owner sets it; NULL if that is not known */

    /* The unwinders' own. */
    size_t gap, dropped_count; /* where that frame is, or 0; frames walked and then left out */
    uint32_t word_bytes;
    uint32_t steps_left; /* for unwind_follow */
    struct code_window generated;
    struct function_tables tables;
};

/* Stores the frames from `first` to before `end`, less the profiler's, and gives the innermost's
   number, or 0. Returns false if frame_tree_add fails. */
bool walk_store(const struct walk *walk, size_t first, size_t end, struct frame_tree *tree,
                uint32_t limit, uint32_t *number);

/* No module may be unloaded while these run. They read nothing but the copy, the modules and
   generated code. walk_i686 allocates, as eh_frame_find does. */
void walk_x86_64(struct walk *walk, const struct module_map *modules, struct registers registers,
                 const struct stack_copy *stack);
void walk_i686(struct walk *walk, const struct module_map *modules, struct registers registers,
               const struct stack_copy *stack, const struct open_calls *open_calls);

/* Moves `registers` from a function of `image`, loaded at `base`, to its caller. `interrupted`
   says that pc is any instruction rather than a return address, and is updated. Returns false if
   the function has no unwind data, or that or the stack is not as it should be. */
bool unwind_x86_64(const struct pe_image *image, uint64_t base, struct registers *registers,
                   const struct stack_copy *stack, bool *interrupted);

/* As unwind_x86_64, for generated code. Data that describes no frame is not trusted: HotSpot and
   others register that for all their code, only to be told of exceptions. */
bool unwind_by_table(const struct function_table *table, struct pe_function function,
                     struct registers *registers, const struct stack_copy *stack,
                     bool *interrupted);

/* Whether the unwind data describes no frame, and leaves that to an exception handler. */
bool unwind_x86_64_is_left_to_handler(const struct pe_image *image, struct pe_function function);

/* Moves `registers` from the walk's last frame to its caller, by its instructions alone. Registers
   that cannot be worked out become 0. Returns false, with nothing changed, if the stack pointer is
   one of them. */
bool unwind_follow(struct walk *walk, struct registers *registers, const struct stack_copy *stack);

/* Hand-written code may call a helper that lies inside its own unwind range, `function`. The unwind
   data is wrong there. If the last frame is in such a helper, or the data has failed in some other
   way that the instructions put right, moves `registers` to the caller. `described_slot` is where
   the data has found a return address, or else 0. */
bool unwind_despite_description(struct walk *walk, const struct module_map *modules,
                                struct pe_range function, uint64_t described_slot,
                                struct registers *registers, const struct stack_copy *stack);

/* Where the kernel enters ntdll to run the program's code on top of a stack that is in use. */
enum dispatcher { DISPATCHER_NONE, DISPATCHER_EXCEPTION, DISPATCHER_APC, DISPATCHER_CALLBACK };

/* The dispatcher that an i686 frame lies in. */
enum dispatcher dispatcher_of(const struct walked_frame *frame);

/* Moves `registers` from an i686 dispatcher of exceptions or APCs to the instruction that was
   interrupted. Returns false, with nothing changed, if the stack is not as it should be. */
bool unwind_saved_context(struct registers *registers, const struct stack_copy *stack);

/* Likewise from KiUserCallbackDispatcher to the caller of the system call that is calling back.
   Registers that the system has not kept become 0. */
bool unwind_callback(const struct module_map *modules, uint32_t word_bytes,
                     struct registers *registers, const struct stack_copy *stack);

/* Moves `registers` from the i686 function that is at `rva` to its caller; pc is 0 if it has none.
   Returns false, with nothing changed, if the description or the stack is not as it should be. */
bool unwind_dwarf(const struct frame_description *description, uint32_t rva,
                  struct registers *registers, const struct stack_copy *stack);

/* If *pc is where Cygwin has a function return to, replaces it with the real return address.
   `taken` counts those that this walk has passed, from 0. */
bool unwind_cygwin_return(const struct module_map *modules, const struct stack_copy *stack,
                          uint32_t *taken, uint64_t *pc);

/* If a thread was stopped in one of the stubs that swap those addresses, moves `registers` to the
   caller and sets `taken`. Otherwise returns false, with nothing changed. */
bool unwind_cygwin_stub(const struct module_map *modules, const struct stack_copy *stack,
                        uint32_t *taken, struct registers *registers);

/* If `function` is Cygwin's sigdelayed, and is calling a handler, moves `registers` to the code
   that the signal interrupted, at any instruction. Otherwise returns false, with nothing changed.
 */
bool unwind_cygwin_signal(const struct module_map *modules, const struct module *module,
                          struct pe_function function, const struct stack_copy *stack,
                          uint32_t *taken, struct registers *registers);

/* Whether a frame that has no caller, with its stack pointer at `sp`, is the first on a stack that
   Cygwin made. Those do not lead back to Windows' own root. */
bool unwind_cygwin_is_root(const struct walked_frame *frame, uint64_t sp,
                           const struct stack_copy *stack);

/* If the walk's last frame is in Go code, adds all its callers and returns true. `registers` are
   that frame's. It goes from a thread's stack to `walk->goroutine`, if that is known. */
bool walk_finish_go(struct walk *walk, const struct module_map *modules, struct registers registers,
                    const struct stack_copy *stack);

/* For a thread that was stopped in Arm64EC code: adds its frames, and the x64 code that called. */
void walk_add_x86_64_caller(struct walk *walk, const struct module_map *modules,
                            const struct registers *registers, const struct stack_copy *stack);

/* Reads `bytes`, 4 or 8, from the copy. */
bool stack_read(const struct stack_copy *stack, uint64_t address, uint32_t bytes, uint64_t *value);

/* Whether `address` follows a call instruction in a module's code. */
bool is_return_address(const struct module_map *modules, uint64_t address);

/* Likewise, in generated code. */
bool is_generated_return_address(struct walk *walk, uint64_t address);

/* The code around `address`, in `module` or in none, and the address's RVA in it. An image of
   generated code lasts until the next call, and has int3 where nothing can be read. */
const struct pe_image *walk_code_at(struct walk *walk, const struct module *module,
                                    uint64_t address, uint32_t *rva);

/* Inline assembly, as in mingw's expl and powl, may lower the stack pointer unknown to the unwind
   data. These two find that in the innermost function; a walk from the raised stack pointer then
   stands if it is complete.

   The first tells whether a walk's first step is in doubt. The second returns how far above `slot`
   a direct call to the function at `entry_rva` has left its return address, or else 0. */
bool walk_may_have_slipped(const struct walk *walk, const struct module_map *modules);
uint32_t stack_slip(const struct stack_copy *stack, uint64_t slot, uint32_t word_bytes,
                    const struct module *module, uint32_t entry_rva);

/* The RVA that the direct call before `return_address` enters, or 0 if `module` has none there. */
uint32_t direct_callee(const struct module *module, uint64_t return_address);

void walk_begin(struct walk *walk, uint32_t word_bytes);

void walk_end(struct walk *walk, const struct stack_copy *stack);

/* These return false if the walk has gone on for too long. */
bool walk_make_room(struct walk *walk);
bool walk_add(struct walk *walk, const struct module_map *modules, uint64_t address);

/* If the last frames are a recursion that goes on for long, leaves most of it out, and moves
   `registers` to a later call of the last frame. For a walk that is full, or has come to the hole.
 */
bool walk_skip_recursion(struct walk *walk, struct registers *registers,
                         const struct stack_copy *stack);

/* Whether the last frame is one with which Windows starts threads and fibers. */
bool walk_is_at_root(const struct walk *walk);

#endif
