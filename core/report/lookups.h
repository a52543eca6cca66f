// What a compile tells `smem check` that it has seen of the file system, in a scratch file. A
// record is one of these letters, for a file that was read its digest, a path, and a null
// character.
#ifndef SMEM_REPORT_LOOKUPS_H
#define SMEM_REPORT_LOOKUPS_H

enum {
  SMEM_SAW_NOTHING = 'n',
  SMEM_SAW_FOLDER = 'd',
  SMEM_SAW_FILE = 'f',
  SMEM_SAW_CONTENTS = 'c',
  SMEM_SAW_LIBRARY = 'l', // it is part of the running compiler
  SMEM_SAW_NO_MORE = 'z', // the last record, unless the compile depends on more than these
};

#endif
