// The ways in which processes begin and end.
#include <sys/resource.h>
#include <sys/wait.h>

#include "host.h"

static void child(void) {
    overrun(kernel_of(build("kernel void in_child(global int *out) { out[get_global_id(0)] = 1; }", ""), "in_child"));
}

static void expect_success(pid_t process) {
    int status;
    REQUIRE(process > 0 && waitpid(process, &status, 0) == process && status == 0);
}

static void fork_and_exec(void) {
    cl_kernel kernel = fill_kernel();
    overrun(kernel);
    pid_t process = fork();
    if (process == 0) {
        execl(program_path, program_path, "child", NULL);
        _exit(3);
    }
    expect_success(process);
    overrun(kernel);
}

// Leaves an overrun in the queue, held by `gate` unless that is NULL. A correct launch comes first,
// since PoCL crashes if the process ends while one of its threads is compiling.
static void enqueue_overrun(cl_event gate) {
    cl_kernel kernel = fill_kernel();
    SET(kernel, 0, make_buffer(LENGTH + 1));
    launch(kernel, LENGTH + 1);
    SET(kernel, 0, make_buffer(LENGTH));
    enqueue_after(queue, kernel, LENGTH + 1, gate);
    CHECK(clFlush(queue));
}

// The child runs its exit handlers with a copy of the parent's unfinished launch.
static void fork_and_exit(void) {
    cl_event gate = CREATE(clCreateUserEvent, context);
    enqueue_overrun(gate);
    pid_t process = fork();
    if (process == 0) exit(0);
    expect_success(process);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
}

static void exit_without_finish(void) {
    enqueue_overrun(NULL);
}

static cl_event last_launch;

static void say_whether_it_ended(void) {
    cl_int status;
    CHECK(clGetEventInfo(last_launch, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    puts(status == CL_COMPLETE ? "ended" : "still running");
}

// The handler stands for a static of the driver's compiler, made after the first launch.
static void exit_with_a_late_handler(void) {
    cl_kernel kernel = fill_kernel();
    cl_mem buffer = make_buffer(LENGTH);
    SET(kernel, 0, buffer);
    last_launch = enqueue_after(queue, kernel, LENGTH, NULL);
    atexit(say_whether_it_ended);
}

static void exit_with_a_launch_held(void) {
    enqueue_overrun(CREATE(clCreateUserEvent, context));
}

static void abort_after_wait(void) {
    overrun(fill_kernel());
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    abort();
}

MAIN(SCENARIO(child), SCENARIO(fork_and_exec), SCENARIO(fork_and_exit), SCENARIO(exit_without_finish),
     SCENARIO(exit_with_a_late_handler), SCENARIO(exit_with_a_launch_held), SCENARIO(abort_after_wait))
