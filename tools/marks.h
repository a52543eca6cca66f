// The macros that `smem annotate` writes, and where in a text they may stand. Without the plugin
// each expands to exactly the tokens that it replaces, so no compiler, flag or template argument
// can tell the program from what it was. That is why a pointer that only reads becomes a view too:
// a `const` could pick another overload, or break a branch that is not compiled here.
#ifndef SMEM_TOOLS_MARKS_H
#define SMEM_TOOLS_MARKS_H

#include "workspace.h"

typedef struct mark mark;
typedef SMEM_LIST(mark *) mark_list;

struct mark {
  source_file *file; // null for one that writes nothing, and only has needs
  edit edit;
  const char *name; // of its first object; null for a view
  json_int_t line;
  const char *obstacle; // why it cannot be written, or null
  mark_list needs;      // the views that the type rules ask for because of it
  bool is_candidate;    // it is a declaration that the command has set out to annotate
  bool is_tried;        // it is in the workspace's last trial
  bool is_kept;         // and stays, whatever later trials show
};

typedef struct {
  workspace *workspace;
  mark_list all;
  json_t *indices;
  json_t *function_macros; // the project's, as keys
} marks;

// Refuses the files that cannot include the macros, because the program has their names.
marks open_marks(workspace *workspace);

// For the declaration of an object of the report. Variables that are declared together share one.
mark *mark_for_object(marks *marks, const json_t *object);

// For a type rule's fix-it. Null if that is in none of the project's files.
mark *mark_for_view(marks *marks, const json_t *fix);

// The one that wrote the text there, or null.
mark *mark_at(const marks *marks, spot spot);

// Tries the marks that have `is_tried`, with the includes that they need.
void try_marks(const marks *marks);

#endif
