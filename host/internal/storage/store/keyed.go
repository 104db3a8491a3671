package store

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// keyedTable is a small table that is read whole, as a map from its key column to its rows.
type keyedTable[T any] struct {
	name, key, columns string
	// fields points to a row's fields, in the order of the columns.
	fields func(*T) []any
}

// each calls fn for every row, in the order of the first two columns.
func (t keyedTable[T]) each(q session, fn func(key string, row T)) error {
	return q.each(func(scan scanner) error {
		var key string
		var row T
		if err := scan(append([]any{&key}, t.fields(&row)...)...); err != nil {
			return err
		}
		fn(key, row)
		return nil
	}, `SELECT `+t.key+`, `+t.columns+` FROM `+t.name+` ORDER BY 1, 2`)
}

func (t keyedTable[T]) load(q session, into *map[string]T) error {
	*into = map[string]T{}
	return t.each(q, func(key string, row T) { (*into)[key] = row })
}

func (t keyedTable[T]) save(q session, before, after map[string]T) error {
	return saveChanged(q, t, before, after, func(row T) []T { return []T{row} })
}

// saveChanged rewrites the rows of each key whose value differs between before and after.
func saveChanged[V, T any](q session, t keyedTable[T], before, after map[string]V, rows func(V) []T) error {
	for key, old := range before {
		if value, stays := after[key]; !stays || !reflect.DeepEqual(old, value) {
			if err := q.exec(`DELETE FROM `+t.name+` WHERE `+t.key+` = $1`, key); err != nil {
				return err
			}
		}
	}
	for key, value := range after {
		if old, was := before[key]; was && reflect.DeepEqual(old, value) {
			continue
		}
		for _, row := range rows(value) {
			if err := t.insert(q, key, row); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t keyedTable[T]) insert(q session, key string, row T) error {
	values, placeholders := []any{key}, []string{"$1"}
	for _, field := range t.fields(&row) {
		values = append(values, reflect.Indirect(reflect.ValueOf(field)).Interface())
		placeholders = append(placeholders, fmt.Sprint("$", len(values)))
	}
	return q.exec(`INSERT INTO `+t.name+` (`+t.key+`, `+t.columns+`) VALUES (`+strings.Join(placeholders, ", ")+`)`, values...)
}

// asJSON keeps the value that it points to in a BLOB column.
type asJSON struct{ pointer any }

func (j asJSON) Value() (driver.Value, error) { return json.Marshal(j.pointer) }

func (j asJSON) Scan(column any) error {
	encoded, ok := column.([]byte)
	if !ok {
		return errors.New("JSON must be in a BLOB")
	}
	return json.Unmarshal(encoded, j.pointer)
}
