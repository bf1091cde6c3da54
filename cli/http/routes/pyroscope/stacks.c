/* The Connect calls that answer with stacks. Each request is a part of a StacksRequest. */
#include "cli/http/routes/pyroscope/merge.h"
#include "cli/http/routes/pyroscope/pyroscope.h"
#include "cli/http/routes/wire/connect.h"

static enum pdb_status reply_with_pprof(struct http_request *request,
                                        const Wire__StacksRequest *ask, struct pdb_error *err)
{
    Wire__StacksResponse answer = WIRE__STACKS_RESPONSE__INIT;
    answer.pprof = message_new(request->work, &wire__wrapped_profile__descriptor);
    PDB_TRY(pyroscope_merge_pprof(request, ask, &answer.pprof->profile, err));
    return connect_reply(request, &answer.base);
}

static enum pdb_status reply_with_flame(struct http_request *request,
                                        const Wire__StacksRequest *ask, struct pdb_error *err)
{
    if ((unsigned)ask->format > WIRE__FORMAT__PROFILE_FORMAT_TREE)
        return http_refuse(request, 501, err, "this format is not implemented");
    struct flame flame;
    PDB_TRY(pyroscope_merge_flame(request, ask, NULL, &flame, err));
    Wire__StacksResponse answer = WIRE__STACKS_RESPONSE__INIT;
    if (ask->format == WIRE__FORMAT__PROFILE_FORMAT_TREE) {
        struct pdb_str bytes = flame_tree_bytes(request->work, &flame);
        answer.tree = (ProtobufCBinaryData){bytes.len, (uint8_t *)bytes.ptr};
    } else {
        answer.flamegraph = flame_graph(request->work, &flame);
    }
    return connect_reply(request, &answer.base);
}

enum pdb_status pyroscope_stacktraces(struct http_request *request, struct pdb_error *err)
{
    const Wire__StacksRequest *ask;
    PDB_TRY(connect_read(request, &wire__stacks_request__descriptor, &ask, err));
    return ask->format == WIRE__FORMAT__PROFILE_FORMAT_PPROF ? reply_with_pprof(request, ask, err)
                                                             : reply_with_flame(request, ask, err);
}

enum pdb_status pyroscope_span_profile(struct http_request *request, struct pdb_error *err)
{
    const Wire__SpanRequest *given;
    PDB_TRY(connect_read(request, &wire__span_request__descriptor, &given, err));
    Wire__StacksRequest ask = {
        .profile_typeid = given->profile_typeid,
        .label_selector = given->label_selector,
        .start = given->start,
        .end = given->end,
        .max_nodes = given->max_nodes,
        .format = given->format,
        .n_span_selector = given->n_span_selector,
        .span_selector = given->span_selector,
    };
    return reply_with_flame(request, &ask, err);
}

enum pdb_status pyroscope_profile(struct http_request *request, struct pdb_error *err)
{
    const Wire__ProfileRequest *given;
    PDB_TRY(connect_read(request, &wire__profile_request__descriptor, &given, err));
    Wire__StacksRequest ask = {
        .profile_typeid = given->profile_typeid,
        .label_selector = given->label_selector,
        .start = given->start,
        .end = given->end,
        .max_nodes = given->max_nodes,
        .stack_trace_selector = given->stack_trace_selector,
        .n_profile_id_selector = given->n_profile_id_selector,
        .profile_id_selector = given->profile_id_selector,
        .n_trace_id_selector = given->n_trace_id_selector,
        .trace_id_selector = given->trace_id_selector,
    };
    Pprof__Profile *profile;
    PDB_TRY(pyroscope_merge_pprof(request, &ask, &profile, err));
    return connect_reply(request, &profile->base);
}

enum pdb_status pyroscope_diff(struct http_request *request, struct pdb_error *err)
{
    const Wire__DiffRequest *ask;
    PDB_TRY(connect_read(request, &wire__diff_request__descriptor, &ask, err));
    if (!ask->left || !ask->right)
        return pdb_fail(err, PDB_BAD_QUERY, "left and right are both required");
    struct flame flame;
    PDB_TRY(pyroscope_merge_flame(request, ask->left, ask->right, &flame, err));
    Wire__StacksResponse answer = WIRE__STACKS_RESPONSE__INIT;
    answer.flamegraph = flame_graph(request->work, &flame);
    return connect_reply(request, &answer.base);
}
