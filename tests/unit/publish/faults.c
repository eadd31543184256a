/* Stops the protocol at every call to the file system, in every way. */
#include "tests/unit/helpers.h"
#include "tests/unit/publish/scene.h"

#include <criterion/criterion.h>

TestSuite(faults, .init = scene_enter, .fini = scene_leave);

typedef struct {
    PublishMode mode;
    bool by_sqoop;
    const char *before;
    const char *after;
} Change;

static const Change changes[] = {
    {PUBLISH_CREATE, false, "", "xy"},
    {PUBLISH_REPLACE, false, "abc", "xy"},
    {PUBLISH_REPLACE, true, "a", "xy"},
    {PUBLISH_APPEND, false, "a", "axy"},
};

static void set_up(const Change *change)
{
    scene_clear();
    if (change->by_sqoop) {
        put("part-m-00000", change->before);
        put("_SUCCESS", "");
    } else if (*change->before) {
        must_publish(PUBLISH_CREATE, change->before);
    }
}

static void must_recover(void)
{
    g_autoptr(GError) error = NULL;
    recover(&error);
    assert_no_error(error);
    const char *state = names_in(".agent");
    cr_assert_eq(strspn(state, "123 "), strlen(state), "left behind: %s", state);
}

static void check_outcome(const Change *change, const Run *run, const GError *error)
{
    const int at = run->fault.at;
    const bool is_whole = g_str_equal(data(), change->before) || g_str_equal(data(), change->after);
    cr_assert(is_whole || !exists("_SUCCESS"), "call %d: _SUCCESS beside '%s'", at, data());
    cr_assert(error || g_str_equal(data(), change->after), "call %d: success with '%s'", at, data());
    cr_assert(run->committed || g_str_equal(data(), change->before), "call %d: '%s' before the commit", at, data());

    must_recover();
    const bool may_be_either = !run->committed && error_is(error, ERROR_OUTCOME_UNKNOWN);
    const bool is_new = run->committed || (may_be_either && g_str_equal(data(), change->after));
    cr_assert_str_eq(data(), is_new ? change->after : change->before, "call %d: recovered '%s'", at, data());
    cr_assert_eq(exists("_SUCCESS"), *data() != '\0', "call %d", at);
}

static void try_each_call(FaultKind kind, bool like_hdfs)
{
    for (const Change *change = changes; change < changes + G_N_ELEMENTS(changes); change++) {
        for (int at = 1;; at++) {
            set_up(change);
            Run run = {change->mode, "xy", .fault = {.kind = kind, .at = at}, .like_hdfs = like_hdfs};
            g_autoptr(GError) error = NULL;
            publish(&run, &error);
            check_outcome(change, &run, error);
            if (run.fault.calls < at) {
                cr_assert(!error && at > 20);
                break;
            }
        }
    }
}

Test(faults, killed)
{
    try_each_call(FAULT_KILL, false);
    try_each_call(FAULT_KILL, true);
}

Test(faults, refused)
{
    try_each_call(FAULT_REFUSAL, false);
    try_each_call(FAULT_REFUSAL, true);
}

Test(faults, call_lost)
{
    try_each_call(FAULT_LOST_CALL, true);
}

Test(faults, reply_lost)
{
    try_each_call(FAULT_LOST_REPLY, true);
}

Test(faults, killed_again_while_recovering)
{
    for (int first = 1;; first++) {
        Run run = {PUBLISH_REPLACE, "xy", .fault = {.kind = FAULT_KILL, .at = first}};
        for (int second = 1; second <= 24 && (second == 1 || run.committed); second++) {
            set_up(&changes[1]);
            run.fault.calls = 0;
            if (publish(&run, NULL))
                return;
            /* It is refused, since the target exists, but only after it has recovered. */
            cr_assert_not(publish(&(Run){PUBLISH_CREATE, "z", .fault = {.kind = FAULT_KILL, .at = second}}, NULL));
            must_recover();
            cr_assert_str_eq(data(), run.committed ? "xy" : "abc", "calls %d and %d: '%s'", first, second, data());
        }
    }
}

static void run_rival(void *mode)
{
    must_publish(*(PublishMode *)mode, "R");
}

/* The rival runs from start to end, as if it had broken the lock. */
static void pause_at_each_call(PublishMode mode, bool like_hdfs)
{
    for (int at = 1;; at++) {
        set_up(&changes[3]);
        Run run = {mode, "xy", .fault = {FAULT_PAUSE, at, run_rival, &mode, 0}, .like_hdfs = like_hdfs};
        publish(&run, NULL);
        if (run.fault.calls < at)
            return;
        must_recover();
        const char *rival_last = mode == PUBLISH_REPLACE ? "R" : run.committed ? "axyR" : "aR";
        const char *rival_first = mode == PUBLISH_REPLACE ? "xy" : "aRxy";
        cr_assert(g_str_equal(data(), rival_last) || (run.committed && g_str_equal(data(), rival_first)),
                  "call %d: '%s'", at, data());
        cr_assert(exists("_SUCCESS"));
    }
}

Test(faults, overtaken_while_paused)
{
    for (int like_hdfs = 0; like_hdfs <= 1; like_hdfs++) {
        pause_at_each_call(PUBLISH_REPLACE, like_hdfs);
        pause_at_each_call(PUBLISH_APPEND, like_hdfs);
    }
}

static void start_over(G_GNUC_UNUSED void *unused)
{
    scene_clear();
    must_publish(PUBLISH_CREATE, "RS");
}

Test(faults, target_deleted_and_made_again_while_paused)
{
    for (int at = 1;; at++) {
        set_up(&changes[1]);
        Run run = {PUBLISH_REPLACE, "xy", .fault = {FAULT_PAUSE, at, start_over, NULL, 0}};
        publish(&run, NULL);
        if (run.fault.calls < at)
            return;
        must_recover();
        cr_assert(g_str_equal(data(), "RS") || (run.committed && g_str_equal(data(), "xy")), "call %d: '%s'", at,
                  data());
    }
}
