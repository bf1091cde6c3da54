/* cli/http/routes/wire/message.h: protobuf-c messages in an arena, to and from both of Connect's
 * encodings. JSON is driven by the descriptors. No message contains its own kind, which bounds
 * recursion. */
#ifndef PDB_HTTP_ROUTES_WIRE_MESSAGE_H
#define PDB_HTTP_ROUTES_WIRE_MESSAGE_H

#include <protobuf-c/protobuf-c.h>

#include "db/base/str.h"

/* A message with its defaults. */
void *message_new(struct pdb_arena *arena, const ProtobufCMessageDescriptor *type);
/* For a string field. Clients reject one that is not UTF-8, so bad bytes are spelt out. */
char *message_text(struct pdb_arena *arena, struct pdb_str text);
/* A repeated string field, as a list. */
struct pdb_strs message_strings(struct pdb_arena *arena, char *const *strings, size_t count);

/* Unknown fields are ignored. A few bytes can stand for many structs, so these fail with PDB_LIMIT
 * once `arena` has grown by `limit` bytes; otherwise with PDB_BAD_INPUT. */
enum pdb_status message_unpack(struct pdb_arena *arena, const ProtobufCMessageDescriptor *type,
                               struct pdb_str bytes, size_t limit, ProtobufCMessage **out,
                               struct pdb_error *err);
enum pdb_status message_read_json(struct pdb_arena *arena, const ProtobufCMessageDescriptor *type,
                                  struct pdb_str text, size_t limit, ProtobufCMessage **out,
                                  struct pdb_error *err);

void message_pack(struct pdb_buf *out, const ProtobufCMessage *message);
void message_put_json(struct pdb_buf *out, const ProtobufCMessage *message);

/* For the two JSON files. */

/* "label_selector" gives "labelSelector". */
struct message_name {
    char text[64];
};
struct message_name message_json_name(const ProtobufCFieldDescriptor *field);
/* The size of one value of the field in its struct. */
size_t message_value_size(const ProtobufCFieldDescriptor *field);
enum pdb_status message_too_large(struct pdb_error *err);

#endif
