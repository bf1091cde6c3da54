// Makes the calls of Grafana's data source and of Profiles Drilldown with the client that is
// generated from Pyroscope's own API, and prints what they gave as JSON. Flame graphs are decoded as
// Grafana decodes them: a node's parent is the node above whose span holds it.
//
//	client URL proto|json START_MS END_MS PPROF_FILE
package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"

	"connectrpc.com/connect"
	capabilities "github.com/grafana/pyroscope/api/gen/proto/go/capabilities/v1"
	"github.com/grafana/pyroscope/api/gen/proto/go/capabilities/v1/capabilitiesv1connect"
	pprof "github.com/grafana/pyroscope/api/gen/proto/go/google/v1"
	push "github.com/grafana/pyroscope/api/gen/proto/go/push/v1"
	"github.com/grafana/pyroscope/api/gen/proto/go/push/v1/pushv1connect"
	querier "github.com/grafana/pyroscope/api/gen/proto/go/querier/v1"
	"github.com/grafana/pyroscope/api/gen/proto/go/querier/v1/querierv1connect"
	settings "github.com/grafana/pyroscope/api/gen/proto/go/settings/v1"
	"github.com/grafana/pyroscope/api/gen/proto/go/settings/v1/settingsv1connect"
	types "github.com/grafana/pyroscope/api/gen/proto/go/types/v1"
)

const (
	cpu    = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
	base   = `{service_name="shop", arm="base"}`
	slower = `{service_name="shop", arm="slower"}`
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

type method[In, Out any] func(context.Context, *connect.Request[In]) (*connect.Response[Out], error)

func try[In, Out any](send method[In, Out], message *In) (*connect.Response[Out], error) {
	request := connect.NewRequest(message)
	request.Header().Set("Accept", "*/*; allow-utf8-labelnames=true")
	return send(context.Background(), request)
}

func call[In, Out any](send method[In, Out], message *In) *Out {
	return must(try(send, message)).Msg
}

func failure[In, Out any](send method[In, Out], message *In) string {
	_, err := try(send, message)
	if err == nil {
		return "none"
	}
	return connect.CodeOf(err).String()
}

type span struct {
	start, end int64
	path       string
}

// paths gives each path's self and total, for the side whose three numbers start at `first` in
// tuples of `width`.
func paths(names []string, levels []*querier.Level, width, first int) map[string][2]int64 {
	found := map[string][2]int64{}
	var above []span
	for depth, level := range levels {
		var here []span
		var end int64
		for tuple := range slices.Chunk(level.Values, width) {
			node := span{start: end + tuple[first]}
			node.end = node.start + tuple[first+1]
			end = node.end
			if node.start == node.end {
				continue
			}
			if depth > 0 {
				parent := slices.IndexFunc(above, func(other span) bool {
					return other.start <= node.start && node.end <= other.end
				})
				node.path = above[parent].path + ";" + names[tuple[width-1]]
			}
			found[node.path] = [2]int64{tuple[first+2], tuple[first+1]}
			here = append(here, node)
		}
		above = here
	}
	return found
}

func flame(graph *querier.FlameGraph) map[string][2]int64 {
	return paths(graph.Names, graph.Levels, 4, 0)
}

// stacks gives each path's self value.
func stacks(profile *pprof.Profile) map[string]int64 {
	names := map[uint64]string{}
	for _, function := range profile.Function {
		names[function.Id] = profile.StringTable[function.Name]
	}
	frames := map[uint64]string{}
	for _, location := range profile.Location {
		for _, line := range location.Line {
			frames[location.Id] = ";" + names[line.FunctionId] + frames[location.Id]
		}
	}
	found := map[string]int64{}
	for _, sample := range profile.Sample {
		var path strings.Builder
		for _, id := range slices.Backward(sample.LocationId) {
			path.WriteString(frames[id])
		}
		found[path.String()] += sample.Value[0]
	}
	return found
}

type run struct {
	url        string
	options    []connect.ClientOption
	querier    querierv1connect.QuerierServiceClient
	start, end int64
	seen       map[string]any
}

func (r *run) stacksOf(selector string) *querier.SelectMergeStacktracesRequest {
	return &querier.SelectMergeStacktracesRequest{
		ProfileTypeID: cpu, LabelSelector: selector, Start: r.start, End: r.end,
	}
}

func (r *run) push(file string) {
	client := pushv1connect.NewPusherServiceClient(http.DefaultClient, r.url,
		append(r.options, connect.WithSendGzip())...)
	call(client.Push, &push.PushRequest{Series: []*push.RawProfileSeries{{
		Labels: []*types.LabelPair{
			{Name: "__name__", Value: "process_cpu"},
			{Name: "service_name", Value: "traced"},
			{Name: "otel.scope.name", Value: "client"},
		},
		Samples: []*push.RawSample{{RawProfile: must(os.ReadFile(file))}},
	}}})
}

func (r *run) listings() {
	q, typed := r.querier, []string{`{__profile_type__="` + cpu + `", }`}
	r.seen["health"] = call(q.ProfileTypes, &querier.ProfileTypesRequest{Start: 1000, End: 4000})
	r.seen["types"] = call(q.ProfileTypes, &querier.ProfileTypesRequest{Start: r.start, End: r.end})
	r.seen["stats"] = call(q.GetProfileStats, &types.GetProfileStatsRequest{})
	r.seen["names"] = call(q.LabelNames,
		&types.LabelNamesRequest{Matchers: typed, Start: r.start, End: r.end})
	r.seen["values"] = call(q.LabelValues, &types.LabelValuesRequest{Name: "arm", Matchers: typed})
	r.seen["services"] = call(q.Series, &querier.SeriesRequest{
		LabelNames: []string{"service_name", "__profile_type__"}, Start: r.start, End: r.end,
	})
	call(q.AnalyzeQuery, &querier.AnalyzeQueryRequest{Start: r.start, End: r.end, Query: cpu + base})
}

func (r *run) series() {
	limit := int64(5)
	answer := call(r.querier.SelectSeries, &querier.SelectSeriesRequest{
		ProfileTypeID: cpu, LabelSelector: `{service_name="shop"}`, Start: r.start, End: r.end,
		Step: 15, GroupBy: []string{"arm"}, Limit: &limit,
		ExemplarType: types.ExemplarType_EXEMPLAR_TYPE_INDIVIDUAL,
	})
	r.seen["series"] = answer
	one := r.stacksOf("{}")
	one.ProfileIdSelector = []string{answer.Series[0].Points[0].Exemplars[0].ProfileId}
	r.seen["exemplar"] = call(r.querier.SelectMergeStacktraces, one).Flamegraph.Total
	r.seen["heatmap"] = failure(r.querier.SelectHeatmap, &querier.SelectHeatmapRequest{})
}

func (r *run) flames() {
	q, nodes := r.querier, int64(20)
	r.seen["flame"] = flame(call(q.SelectMergeStacktraces, r.stacksOf(base)).Flamegraph)
	trimmed := r.stacksOf(base)
	trimmed.MaxNodes = &nodes
	r.seen["trimmed"] = flame(call(q.SelectMergeStacktraces, trimmed).Flamegraph)
	r.seen["nothing"] = call(q.SelectMergeStacktraces, r.stacksOf(`{arm="none"}`)).Flamegraph
	r.seen["bad selector"] = failure(q.SelectMergeStacktraces, r.stacksOf(`{arm=`))

	diff := call(q.Diff,
		&querier.DiffRequest{Left: r.stacksOf(base), Right: r.stacksOf(slower)}).Flamegraph
	r.seen["left"] = paths(diff.Names, diff.Levels, 7, 0)
	r.seen["right"] = paths(diff.Names, diff.Levels, 7, 3)
	r.seen["ticks"] = []int64{diff.LeftTicks, diff.RightTicks, diff.Total}

	r.seen["span"] = flame(call(q.SelectMergeSpanProfile, &querier.SelectMergeSpanProfileRequest{
		ProfileTypeID: cpu, LabelSelector: "{}", Start: r.start, End: r.end,
		SpanSelector: []string{"00000000000000a1"},
	}).Flamegraph)
}

func (r *run) exports() {
	request := &querier.SelectMergeProfileRequest{
		ProfileTypeID: cpu, LabelSelector: base, Start: r.start, End: r.end,
	}
	r.seen["pprof"] = stacks(call(r.querier.SelectMergeProfile, request))
	wrapped := r.stacksOf(base)
	wrapped.Format = querier.ProfileFormat_PROFILE_FORMAT_PPROF
	r.seen["wrapped"] = stacks(call(r.querier.SelectMergeStacktraces, wrapped).Pprof.Profile)

	request.LabelSelector = `{service_name="traced"}`
	request.StackTraceSelector = &types.StackTraceSelector{
		CallSite: []*types.Location{{Name: "main"}, {Name: "serve"}},
	}
	r.seen["call site"] = stacks(call(r.querier.SelectMergeProfile, request))
}

func (r *run) plugin() {
	store := settingsv1connect.NewSettingsServiceClient(http.DefaultClient, r.url, r.options...)
	call(store.Set, &settings.SetSettingsRequest{
		Setting: &settings.Setting{Name: "pluginSettings", Value: `{"maxNodes":99}`},
	})
	r.seen["settings"] = call(store.Get, &settings.GetSettingsRequest{})
	flags := capabilitiesv1connect.NewFeatureFlagsServiceClient(http.DefaultClient, r.url,
		r.options...)
	r.seen["flags"] = call(flags.GetFeatureFlags, &capabilities.GetFeatureFlagsRequest{})
}

func main() {
	r := run{
		url:   os.Args[1],
		start: must(strconv.ParseInt(os.Args[3], 10, 64)),
		end:   must(strconv.ParseInt(os.Args[4], 10, 64)),
		seen:  map[string]any{},
	}
	if os.Args[2] == "json" {
		r.options = append(r.options, connect.WithProtoJSON())
	}
	r.querier = querierv1connect.NewQuerierServiceClient(http.DefaultClient, r.url, r.options...)
	r.push(os.Args[5])
	r.listings()
	r.series()
	r.flames()
	r.exports()
	r.plugin()
	must(os.Stdout.Write(must(json.Marshal(r.seen))))
}
