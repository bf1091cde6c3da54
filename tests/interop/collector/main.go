// Sends profiles with the OpenTelemetry Collector's own HTTP exporter, which retries as the protocol
// says. It exits with 1 if the exporter gives up, and logs what it hears of a partial success.
//
//	collector URL proto|json gzip|zstd|none TOKEN good|partly-bad|bad
package main

import (
	"context"
	"log"
	"os"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/otlphttpexporter"
	"go.opentelemetry.io/collector/exporter/xexporter"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pprofile"
	"go.uber.org/zap"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

type request struct{ pprofile.Profiles }

func newRequest() request {
	r := request{pprofile.NewProfiles()}
	d := r.Dictionary()
	d.StringTable().Append("")
	d.MappingTable().AppendEmpty()
	d.LocationTable().AppendEmpty()
	d.FunctionTable().AppendEmpty()
	d.LinkTable().AppendEmpty()
	d.AttributeTable().AppendEmpty()
	d.StackTable().AppendEmpty()
	return r
}

func (r request) text(s string) int32 {
	index, err := pprofile.SetString(r.Dictionary().StringTable(), s)
	check(err)
	return index
}

// stack takes names, leaf first.
func (r request) stack(names ...string) int32 {
	d := r.Dictionary()
	stack := d.StackTable().AppendEmpty()
	for _, name := range names {
		d.FunctionTable().AppendEmpty().SetNameStrindex(r.text(name))
		line := d.LocationTable().AppendEmpty().Lines().AppendEmpty()
		line.SetFunctionIndex(int32(d.FunctionTable().Len() - 1))
		stack.LocationIndices().Append(int32(d.LocationTable().Len() - 1))
	}
	return int32(d.StackTable().Len() - 1)
}

func (r request) profile(resource map[string]any, kind, unit string) pprofile.Profile {
	holder := r.ResourceProfiles().AppendEmpty()
	check(holder.Resource().Attributes().FromRaw(resource))
	p := holder.ScopeProfiles().AppendEmpty().Profiles().AppendEmpty()
	p.SampleType().SetTypeStrindex(r.text(kind))
	p.SampleType().SetUnitStrindex(r.text(unit))
	p.SetTime(pcommon.NewTimestampFromTime(time.Now()))
	p.SetDurationNano(5e9)
	return p
}

// As an SDK sends: 1.23 s in two named stacks.
func (r request) addNamed() {
	resource := map[string]any{"service.name": "shop", "service.version": "1.2", "k8s.pod.name": "shop-0"}
	p := r.profile(resource, "cpu", "nanoseconds")
	for name, values := range map[string][]int64{"price": {700e6, 200e6}, "encode": {330e6}} {
		sample := p.Samples().AppendEmpty()
		sample.SetStackIndex(r.stack(name, "main"))
		sample.Values().FromRaw(values)
	}
}

// As the eBPF profiler sends: three ticks of 50 ms at a bare address, from no service.
func (r request) addBare() {
	p := r.profile(map[string]any{"process.executable.name": "worker", "process.pid": 7}, "samples", "count")
	p.PeriodType().SetTypeStrindex(r.text("cpu"))
	p.PeriodType().SetUnitStrindex(r.text("nanoseconds"))
	p.SetPeriod(50e6)
	d := r.Dictionary()
	d.MappingTable().AppendEmpty().SetFilenameStrindex(r.text("worker"))
	location := d.LocationTable().AppendEmpty()
	location.SetMappingIndex(1)
	location.SetAddress(0x11a3)
	d.StackTable().AppendEmpty().LocationIndices().Append(int32(d.LocationTable().Len() - 1))
	sample := p.Samples().AppendEmpty()
	sample.SetStackIndex(int32(d.StackTable().Len() - 1))
	sample.TimestampsUnixNano().Append(1, 2, 3)
}

func (r request) addBroken() {
	sample := r.profile(map[string]any{"service.name": "broken"}, "cpu", "nanoseconds").Samples().AppendEmpty()
	sample.SetStackIndex(999)
	sample.Values().Append(1)
}

func main() {
	url, encoding, compression, token, shape := os.Args[1], os.Args[2], os.Args[3], os.Args[4], os.Args[5]
	r := newRequest()
	if shape != "bad" {
		r.addNamed()
		r.addBare()
	}
	if shape != "good" {
		r.addBroken()
	}

	factory := otlphttpexporter.NewFactory().(xexporter.Factory)
	config := factory.CreateDefaultConfig()
	check(confmap.NewFromStringMap(map[string]any{
		"endpoint":         url,
		"encoding":         encoding,
		"compression":      compression,
		"headers":          map[string]any{"Authorization": "Bearer " + token},
		"sending_queue":    map[string]any{"enabled": false},
		"retry_on_failure": map[string]any{"initial_interval": "100ms"},
	}).Unmarshal(config))
	settings := exporter.Settings{
		ID:                component.NewID(factory.Type()),
		TelemetrySettings: componenttest.NewNopTelemetrySettings(),
	}
	settings.Logger = zap.NewExample()
	ctx := context.Background()
	sender, err := factory.CreateProfiles(ctx, settings, config)
	check(err)
	check(sender.Start(ctx, componenttest.NewNopHost()))
	check(sender.ConsumeProfiles(ctx, r.Profiles))
	check(sender.Shutdown(ctx))
}
