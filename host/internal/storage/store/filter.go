package store

import (
	"fmt"
	"strconv"
	"strings"
)

// A listing gives DefaultPage records when its Limit is 0, and never more than MaxPage.
const (
	DefaultPage = 100
	MaxPage     = 1000
)

// maxPageBytes ends a page of payloads early, since one may be megabytes long.
const maxPageBytes = 16 << 20

func pageSize(limit int) int {
	if limit <= 0 {
		return DefaultPage
	}
	return min(limit, MaxPage)
}

// filter builds a WHERE clause from the conditions that apply.
type filter struct {
	conditions []string
	args       []any
}

// add appends a condition in which each ? stands for the next of args.
func (f *filter) add(condition string, args ...any) {
	for _, arg := range args {
		condition = strings.Replace(condition, "?", f.bind(arg), 1)
	}
	f.conditions = append(f.conditions, condition)
}

// equal requires column to be value, unless that is empty.
func (f *filter) equal(column, value string) {
	if value != "" {
		f.add(column+" = ?", value)
	}
}

// inOrg requires the conversation c to be that organisation's, unless its id is empty.
func (f *filter) inOrg(org string) {
	if org != "" {
		f.add(`c.org = ? AND c.org <> ''`, org) // SQLite takes a partial index only for its own condition.
	}
}

// bind returns the placeholder of a new argument.
func (f *filter) bind(arg any) string {
	f.args = append(f.args, arg)
	return "$" + strconv.Itoa(len(f.args))
}

func (f *filter) where() string {
	if len(f.conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(f.conditions, " AND ")
}

// oneOf requires column to be among values, which must not be empty.
func oneOf[T any](f *filter, column string, values []T) {
	placeholders := make([]string, len(values))
	for i, value := range values {
		placeholders[i] = f.bind(value)
	}
	f.add(column + " IN (" + strings.Join(placeholders, ", ") + ")")
}

func formatCursor(numbers ...int64) string {
	parts := make([]string, len(numbers))
	for i, n := range numbers {
		parts[i] = strconv.FormatInt(n, 36)
	}
	return strings.Join(parts, ".")
}

// parseCursor leaves its targets alone when the cursor is empty.
func parseCursor(cursor string, into ...*int64) error {
	if cursor == "" {
		return nil
	}
	parts := strings.SplitN(cursor, ".", len(into))
	for i, part := range parts {
		n, err := strconv.ParseInt(part, 36, 64)
		if err != nil || len(parts) != len(into) {
			return fmt.Errorf("%w: the cursor is not one that this listing gave; start again without it", ErrInvalid)
		}
		*into[i] = n
	}
	return nil
}
