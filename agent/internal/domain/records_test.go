package domain

import (
	"reflect"
	"testing"

	"terraform-provider-rh/agent/internal/store/storetest"
)

func TestReleasedRecordsOpenWhole(t *testing.T) {
	types := map[string]reflect.Type{}
	for name, table := range new(Domain).tables() {
		types[name] = reflect.ValueOf(table).Elem().FieldByName("rows").Type().Elem()
	}
	storetest.ReleasedOpenWhole(t, "domain/domain.db", types)
}
