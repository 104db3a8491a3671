package store

import (
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/text/words"
)

// An index's work grows with how many conversations have a term, although a page shows only a few. Neither
// database can tell which terms are common, since its statistics would outlast an erasure. So a search counts
// them in a sample. That decides only how soon it answers.

const (
	sampleSize = 200
	// If one in denseOneIn of the sample has every term, a page is looked for among the latest conversations first.
	denseOneIn = 20
	// The index is not asked for a term that one in commonOneIn has, if there is a rarer one.
	commonOneIn = 4
)

// fill gives the listing the conversations that may match, until its page ends.
func (s *search) fill(q session, l *listing) error {
	terms := s.query.Terms()
	dense, rare, err := sample(q, terms)
	if err != nil {
		return err
	}
	if dense {
		if reachedOldest, err := s.tryLatest(q, l, terms); err != nil || reachedOldest || l.ended {
			return err
		}
	}
	return s.askIndex(q, l, terms, rare)
}

// sample reports whether many conversations have all of the terms, and which of them to ask the index for.
func sample(q session, terms []words.Term) (dense bool, rare []words.Term, _ error) {
	rows, err := collect(q, column[string], `SELECT ' ' || substr(`+termsAsText(q)+`, 1, 8000) || ' '
		FROM (SELECT terms FROM search_terms ORDER BY chain DESC LIMIT $1) s`, sampleSize)
	if err != nil || len(terms) == 0 {
		return false, nil, err
	}
	withAll := slices.Clone(rows)
	for _, term := range terms {
		wanted := spaced(term)
		lacks := func(row string) bool { return !strings.Contains(row, wanted) }
		if withAll = slices.DeleteFunc(withAll, lacks); len(slices.DeleteFunc(slices.Clone(rows), lacks)) < sampleSize/commonOneIn {
			rare = append(rare, term)
		}
	}
	if len(rare) == 0 {
		rare = terms
	}
	return len(withAll) >= sampleSize/denseOneIn, rare, nil
}

// spaced is how a term stands among others, which have a space on each side.
func spaced(term words.Term) string {
	if term.Prefix {
		return " " + term.Text
	}
	return " " + term.Text + " "
}

// tryLatest looks at the terms of enough conversations to fill the page twice over.
func (s *search) tryLatest(q session, l *listing, terms []words.Term) (reachedOldest bool, _ error) {
	f, window := l.filter(), 2*denseOneIn*(l.size+1)
	// This has no join. Beside a scan of a whole table, which [planning] makes look vast, PostgreSQL takes any join for as good as another.
	query := `SELECT w.chain, (SELECT ` + s.named(q, f) + ` FROM conversations c WHERE c.chain = w.chain)
		OR w.chain IN (` + hashed(q, unindexedChains) + `)
		OR coalesce((SELECT ` + hasTerms(q, f, terms) + ` FROM search_terms s WHERE s.chain = w.chain), FALSE)
		FROM (` + latest(q, f, window) + `) w ORDER BY w.updated_at DESC, w.chain DESC`
	var chains []int64
	err := q.each(func(scan scanner) error {
		var chain int64
		var mayMatch bool
		err := scan(&chain, &mayMatch)
		if window--; mayMatch {
			chains = append(chains, chain)
		}
		return err
	}, query, f.args...)
	if err != nil {
		return false, err
	}
	return window > 0, l.consider(q, chains)
}

// askIndex finds the conversations that have the rare terms, and keeps those with the others too.
func (s *search) askIndex(q session, l *listing, terms, rare []words.Term) error {
	f := l.filter()
	condition := s.named(q, f)
	if len(terms) > 0 {
		asked := f.bind(indexQuery(q, rare))
		indexed := `SELECT s.chain FROM search_terms s WHERE ` +
			q.pick(`s.chain IN (SELECT rowid FROM search_index WHERE search_index MATCH `+asked+`)`, `s.terms @@ `+asked+`::text::tsquery`)
		if len(rare) < len(terms) {
			indexed += ` AND (` + hasTerms(q, f, terms) + `) IS TRUE` // PostgreSQL would give a bare condition to the index.
		}
		condition += ` OR c.chain IN (` + hashed(q, indexed+` UNION ALL `+unindexedChains) + `)`
	}
	f.add(`(` + condition + `)`)
	chains, err := collect(q, column[int64], `SELECT c.chain FROM (`+latest(q, f, l.size+1+maxMisses)+`) c`+latestFirst, f.args...)
	if err != nil {
		return err
	}
	return l.consider(q, chains)
}

const unindexedChains = `SELECT chain FROM events WHERE id > (SELECT value FROM counters WHERE name = 'indexed') AND kind = 'turn'`

// hashed wraps a subquery for IN. PostgreSQL takes any array for short, and so hashes it. It would go through
// a long subquery once for each row.
func hashed(q session, query string) string {
	return q.pick(query, `SELECT unnest(ARRAY(`+query+`))`)
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// named is the condition that the conversation c has the search's text in its id or its user.
func (s *search) named(q session, f *filter) string {
	like := ` LIKE ` + f.bind("%"+likeEscaper.Replace(s.name)+"%")
	return q.pick(`c.id`+like+` ESCAPE '\' OR c.user_id`+like+` ESCAPE '\'`, `lower(c.id)`+like+` OR lower(c.user_id)`+like)
}

// hasTerms is the condition that the row s of search_terms has all of the terms, or has outgrown the index.
func hasTerms(q session, f *filter, terms []words.Term) string {
	if q.postgres {
		return `s.terms @@ ` + f.bind(indexQuery(q, terms)) + `::text::tsquery`
	}
	all := make([]string, len(terms))
	for i, term := range terms {
		all[i] = `instr(' ' || s.terms || ' ', ` + f.bind(spaced(term)) + `) > 0`
	}
	return `CASE WHEN ` + strings.Join(all, ` AND `) + ` THEN TRUE ELSE instr(s.terms, '` + unindexed + `') > 0 END`
}

// indexQuery is the same in the index's syntax. No term has a quote in it.
func indexQuery(q session, terms []words.Term) string {
	quote, all := q.pick(`"`, `'`), make([]string, len(terms))
	for i, term := range terms {
		if all[i] = quote + term.Text + quote; term.Prefix {
			all[i] += q.pick(`*`, `:*`)
		}
	}
	return `(` + strings.Join(all, q.pick(` AND `, ` & `)) + `)` + q.pick(` OR `, ` | `) + quote + unindexed + quote
}
