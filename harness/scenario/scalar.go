package scenario

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/snapbench/snapbench/harness/suggest"
	"github.com/snapbench/snapbench/harness/units"
)

// codec reads and writes one type of single value.
type codec struct {
	name   string // in messages and the manual
	parse  func(text string) (reflect.Value, error)
	format func(reflect.Value) string
}

func newCodec[T any](name string, parse func(string) (T, error), format func(T) string) codec {
	return codec{
		name: name,
		parse: func(text string) (reflect.Value, error) {
			v, err := parse(text)
			return reflect.ValueOf(v), err
		},
		format: func(v reflect.Value) string { return format(v.Convert(reflect.TypeFor[T]()).Interface().(T)) },
	}
}

func plain[T any](v T) string { return fmt.Sprint(v) }

var (
	quantityCodecs = map[reflect.Type]codec{
		reflect.TypeFor[time.Duration]():  newCodec("time", units.ParseDuration, units.FormatDuration),
		reflect.TypeFor[units.Bytes]():    newCodec("size", units.ParseBytes, units.Bytes.String),
		reflect.TypeFor[units.ByteRate](): newCodec("speed", units.ParseByteRate, units.ByteRate.String),
		reflect.TypeFor[units.Rate]():     newCodec("rate", units.ParseRate, units.Rate.String),
		reflect.TypeFor[units.Share]():    newCodec("share", units.ParseShare, units.Share.String),
	}
	countCodec  = newCodec("count", units.ParseCount, plain)
	numberCodec = newCodec("number", units.ParseNumber, plain)
	switchCodec = newCodec("switch", parseSwitch, strconv.FormatBool)
	textCodec   = newCodec("text", func(text string) (string, error) { return text, nil }, plain)
)

// codecOf returns false if t is not a single value.
func codecOf(t reflect.Type) (codec, bool) {
	if c, ok := quantityCodecs[t]; ok {
		return c, true
	}
	switch zero := reflect.Zero(t); {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return unmarshalerCodec(t), true
	case zero.CanInt(), zero.CanUint():
		return countCodec, true
	case zero.CanFloat():
		return numberCodec, true
	case t.Kind() == reflect.Bool:
		return switchCodec, true
	case t.Kind() == reflect.String:
		return textCodec, true
	}
	return codec{}, false
}

// unmarshalerCodec writes values with their MarshalText, or else their String.
func unmarshalerCodec(t reflect.Type) codec {
	return codec{
		name: "text",
		parse: func(text string) (reflect.Value, error) {
			p := reflect.New(t)
			return p.Elem(), p.Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text))
		},
		format: func(v reflect.Value) string {
			p := reflect.New(t)
			p.Elem().Set(v)
			switch value := p.Interface().(type) {
			case encoding.TextMarshaler:
				if text, err := value.MarshalText(); err == nil {
					return string(text)
				}
			case fmt.Stringer:
				return value.String()
			}
			return fmt.Sprint(v)
		},
	}
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", shorten(text))
}

// parse reads one value of type t, and holds it to the field's tags.
func (f field) parse(t reflect.Type, text string) (reflect.Value, error) {
	if choices := f.choices(); len(choices) > 0 {
		i := slices.IndexFunc(choices, func(c string) bool { return foldKey(c) == foldKey(text) })
		if i < 0 {
			return reflect.Value{}, fmt.Errorf("unknown value %q; %s", shorten(text), suggest.Hint(text, choices))
		}
		text = choices[i]
	}
	if f.mayBeAuto() && foldKey(text) == auto {
		return reflect.ValueOf(Auto), nil
	}
	codec, _ := codecOf(t)
	v, err := codec.parse(text)
	if err != nil {
		return v, err
	}
	if f.least.IsValid() && compare(v, f.least) < 0 {
		return v, fmt.Errorf("%s is too small; the least is %s", text, codec.format(f.least))
	}
	if f.most.IsValid() && compare(v, f.most) > 0 {
		return v, fmt.Errorf("%s is too large; the limit is %s", text, codec.format(f.most))
	}
	converted := v.Convert(t)
	if v.CanInt() && converted.Convert(v.Type()).Int() != v.Int() {
		return v, fmt.Errorf("%s is too large", text)
	}
	return converted, nil
}

// bound reads the min or max tag, and is the zero Value if there is none.
func bound(f reflect.StructField, tag string) reflect.Value {
	text, ok := f.Tag.Lookup(tag)
	if !ok {
		return reflect.Value{}
	}
	t := f.Type
	c, isScalar := codecOf(t)
	for ; !isScalar; c, isScalar = codecOf(t) {
		t = t.Elem()
	}
	v, err := c.parse(text)
	if err != nil {
		panic(fmt.Sprintf("scenario: the %s tag of %s: %v", tag, f.Name, err))
	}
	return v
}

// compare orders two numbers of one type. Other values are all equal.
func compare(a, b reflect.Value) int {
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	}
	return 0
}
