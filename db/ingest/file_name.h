/* db/ingest/file_name.h: what a file's name says it is for. The bytes alone decide a format; the
 * name only settles whether a file in a folder that gave no profile is a stray or a failure. */
#ifndef PDB_INGEST_FILE_NAME_H
#define PDB_INGEST_FILE_NAME_H

enum pdb_file_name {
    PDB_NAME_UNTELLING,
    PDB_NAME_OF_PROFILE, /* cpu.pb.gz, app.jfr */
    PDB_NAME_OF_PAGE,    /* index.html, flame.svg, README.md */
    PDB_NAME_OF_NOTES,   /* run.log, times.csv, .tool-versions */
};

enum pdb_file_name pdb_file_name_of(const char *path);

#endif
