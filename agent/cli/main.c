#include "agent/cli/command.h"
#include "agent/cli/hide.h"
#include "agent/cli/output.h"
#include "agent/cli/sqoop/tool.h"
#include "agent/database/odbc/environment.h"
#include "agent/job/credentials.h"
#include "agent/run/memory.h"
#include "agent/run/yarn/container.h"
#include "formats/suggest.h"

#include <sys/resource.h>

static const Command *const commands[] = {&run_command,    &check_command,   &plan_command,     &init_command,
                                          &verify_command, &compact_command, &status_command,   &systemd_command,
                                          &cat_command,    &doctor_command,  &reference_command};

const Command *command_at(size_t index)
{
    return index < G_N_ELEMENTS(commands) ? commands[index] : NULL;
}

static void print_overview(FILE *stream)
{
    fputs("Usage: agent COMMAND [OPTION...] ...\n\n"
          "Copies database tables to HDFS, S3 and Hive, and back, by YAML job files.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nSqoop's tools, with its flags:\n", stream);
    tools_list(stream);
    fputs("\nOptions:\n"
          "  --help     Show this help; after a command, that command's\n"
          "  --version  Show the version\n\n"
          "Exit status: " EXIT_STATUS_HELP "\n",
          stream);
}

static void print_command_help(const Command *command)
{
    g_autofree char *options = arguments_describe(command->flags);
    printf("Usage: agent %s [OPTION...] %s\n\n%s.\n\nOptions:\n%s", command->name, command->operands, command->summary,
           options);
    if (command->flags & FLAG_SET)
        puts("\n'agent reference keys' lists the keys of a job file.");
}

static ExitStatus run_named(const Command *command, int argc, char **argv)
{
    g_auto(Arguments) arguments = {0};
    g_autoptr(GError) error = NULL;
    const bool is_valid = arguments_parse(&arguments, command->flags, argc, argv, &error);
    output_set_up(arguments.given & FLAG_QUIET, arguments.logs_json);
    if (is_valid) {
        if (arguments.given & FLAG_HELP) {
            print_command_help(command);
            return EXIT_DONE;
        }
        if (*arguments.operands || *command->operands == '[')
            return command->run(&arguments);
        fail(&error, ERROR_FATAL, "%s is missing", command->operands);
    }
    output_message("agent %s: %s\nhint: see 'agent %s --help'", command->name, error->message, command->name);
    return EXIT_USAGE;
}

static const Command *command_find(const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(word, commands[i]->name))
            return commands[i];
    return NULL;
}

static ExitStatus dispatch(int argc, char **argv)
{
    const char *word = argv[0];
    if (g_str_equal(word, "--version")) {
        puts("agent " AGENT_VERSION);
        return EXIT_DONE;
    }
    if (g_str_equal(word, "help") && argc > 1 && command_find(argv[1]))
        return dispatch(2, (char *[]){argv[1], "--help", NULL});
    if (g_str_equal(word, "--help") || g_str_equal(word, "-h") || (g_str_equal(word, "help") && argc == 1)) {
        print_overview(stdout);
        return EXIT_DONE;
    }
    if (g_str_equal(word, CONTAINER_COMMAND) && argc == 2)
        return run_in_container(argv[1]);
    if (tool_find(word) || g_str_equal(word, "--options-file"))
        return (ExitStatus)tools_main(argv);

    if (command_find(word))
        return run_named(command_find(word), argc, argv);
    g_autoptr(GPtrArray) names = tools_names();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        g_ptr_array_insert(names, (int)i, (char *)commands[i]->name);
    const char *nearest = suggest_name(word, (const char *const *)names->pdata);
    if (nearest)
        output_message("agent: unknown command '%s'\nhint: did you mean '%s'?", word, nearest);
    else
        output_message("agent: unknown command '%s'\nhint: the command comes first; see 'agent --help'", word);
    return EXIT_USAGE;
}

/* Each request under way takes several, so the usual 1,024 do not suffice for many tables or partitions. */
static void allow_more_open_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

int main(int argc, char **argv)
{
    g_auto(GStrv) words = hide_secret_arguments(argv);
    memory_set_up();
    allow_more_open_files();
    odbc_set_up_environment();
    credentials_export_variables();

    /* A link named sqoop, or sqoop-TOOL. */
    const char *program = argc > 0 ? basename(argv[0]) : "";
    if (g_str_equal(program, "sqoop"))
        return tools_main(words + 1);
    if (g_str_has_prefix(program, "sqoop-")) {
        g_free(*words);
        *words = g_strdup(program + strlen("sqoop-"));
        return tools_main(words);
    }
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    return (int)dispatch(argc - 1, words + 1);
}
