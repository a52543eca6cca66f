// The subcommands. Each takes the arguments from its own name on, and returns the exit status.
#ifndef SMEM_TOOLS_COMMANDS_H
#define SMEM_TOOLS_COMMANDS_H

int check_command(int argc, char **argv);
int annotate_command(int argc, char **argv);
int fix_command(int argc, char **argv);
int report_command(int argc, char **argv);
int map_command(int argc, char **argv);
int layout_command(int argc, char **argv);

#endif
