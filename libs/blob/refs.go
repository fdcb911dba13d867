package blob

import (
	"reflect"

	"github.com/r1/r1/contracts"
)

// Named returns the blobs that an event's data names. It goes by type, so that a new field cannot be forgotten.
func Named(p contracts.Payload) (digests []contracts.Digest) {
	var walk func(reflect.Value)
	walk = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.String:
			if d, ok := reflect.TypeAssert[contracts.Digest](v); ok && d != "" {
				digests = append(digests, d)
			}
		case reflect.Pointer:
			walk(v.Elem())
		case reflect.Slice:
			for i := range v.Len() {
				walk(v.Index(i))
			}
		case reflect.Struct:
			for i := range v.NumField() {
				if field := v.Type().Field(i); field.IsExported() && field.Tag.Get("blob") != "-" {
					walk(v.Field(i))
				}
			}
		default:
		}
	}
	walk(reflect.ValueOf(p))
	return digests
}
