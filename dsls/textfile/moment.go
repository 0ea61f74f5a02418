package textfile

import (
	"strings"
	"time"
)

// An order says how a date such as 03/04/2020 is read.
type order uint8

const (
	dayFirst order = iota
	monthFirst
	unknownOrder // such a date is refused, unless both readings agree
)

// A moment is a date, perhaps with a time of day.
type moment struct {
	micros    int64 // since 1970, in UTC if zoned
	clock     bool  // it has a time of day
	zoned     bool
	ambiguous bool // the other order would read it differently, or not at all
}

const microsPerDay = 24 * 60 * 60 * 1e6

// parseISODate is the fast path, for 2006-01-02. It returns the days since 1970.
func parseISODate(s string) (days int32, ok bool) {
	if len(s) != len(time.DateOnly) || s[4] != '-' || s[7] != '-' {
		return 0, false
	}
	y0, y1, y2, y3, m0, m1, d0, d1 := s[0]-'0', s[1]-'0', s[2]-'0', s[3]-'0', s[5]-'0', s[6]-'0', s[8]-'0', s[9]-'0'
	if y0 > 9 || y1 > 9 || y2 > 9 || y3 > 9 || m0 > 9 || m1 > 9 || d0 > 9 || d1 > 9 {
		return 0, false
	}
	return civilDays(100*int(10*y0+y1)+int(10*y2+y3), int(10*m0+m1), int(10*d0+d1))
}

// These tables make a date a few additions, where time.Date would take ten times as long.
var (
	yearStarts = func() (days [10001]int32) { // since 1970
		for year := range days {
			days[year] = int32(365*year + (year+3)/4 - (year+99)/100 + (year+399)/400 - 719528)
		}
		return days
	}()
	monthStarts = [2][13]int32{ // in a common year, and in a leap year
		{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365},
		{0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335, 366},
	}
)

// civilDays returns the days since 1970 of a date whose year has four digits, and whether it exists.
func civilDays(year, month, day int) (int32, bool) {
	if month < 1 || month > 12 {
		return 0, false
	}
	months := &monthStarts[yearStarts[year+1]-yearStarts[year]-365]
	before := months[month-1] + int32(day) - 1
	return yearStarts[year] + before, day >= 1 && before < months[month]
}

// parseMoment reads a date with a year of four digits, and then perhaps a time and a zone.
// It refuses a fraction of a microsecond.
func parseMoment(s string, o order) (m moment, ok bool) {
	c := cursor{rest: s}
	days, ambiguous := c.date(o)
	m = moment{micros: int64(days) * microsPerDay, ambiguous: ambiguous}
	if m.clock = c.rest != ""; m.clock {
		c.require(c.skip("T") || c.skip(" ") || c.skip(", "))
		m.micros += c.clock().Microseconds()
	}
	if m.zoned = c.rest != ""; m.zoned {
		m.micros -= c.zone().Microseconds()
	}
	return m, !c.failed && c.rest == ""
}

// A cursor reads the pieces of a moment, and remembers whether any was wrong.
type cursor struct {
	rest   string
	failed bool
}

func (c *cursor) require(ok bool) { c.failed = c.failed || !ok }

func (c *cursor) skip(prefix string) (found bool) {
	c.rest, found = strings.CutPrefix(c.rest, prefix)
	return found
}

// digits returns how many come next.
func (c *cursor) digits() (n int) {
	for n < len(c.rest) && c.rest[n]-'0' <= 9 {
		n++
	}
	return n
}

// number reads from least to most digits.
func (c *cursor) number(least, most int) (x int) {
	n := 0
	for ; n < min(most, len(c.rest)) && c.rest[n]-'0' <= 9; n++ {
		x = 10*x + int(c.rest[n]-'0')
	}
	c.require(n >= least)
	c.rest = c.rest[n:]
	return x
}

// separator reads a character that may come between the pieces of a date.
func (c *cursor) separator() string {
	for _, s := range [...]string{"-", "/", ".", " "} {
		if c.skip(s) {
			return s
		}
	}
	c.failed = true
	return ""
}

// monthName reads an English month, in full or as three letters.
func (c *cursor) monthName() int {
	for month := time.January; month <= time.December; month++ {
		for _, name := range [...]string{month.String(), month.String()[:3]} {
			if len(c.rest) >= len(name) && strings.EqualFold(c.rest[:len(name)], name) {
				c.rest = c.rest[len(name):]
				return int(month)
			}
		}
	}
	c.failed = true
	return 0
}

func (c *cursor) date(o order) (days int32, ambiguous bool) {
	var year, month, day int
	switch c.digits() {
	case 4: // 2020-04-03
		year = c.number(4, 4)
		separator := c.separator()
		month = c.number(1, 2)
		c.require(separator != " " && c.skip(separator))
		day = c.number(1, 2)
	case 0: // April 3, 2020
		month = c.monthName()
		c.require(c.skip(" "))
		day = c.number(1, 2)
		c.require(c.skip(", ") || c.skip(" "))
		year = c.number(4, 4)
	default: // 3-Apr-2020 or 03/04/2020
		day = c.number(1, 2)
		separator := c.separator()
		if c.digits() == 0 {
			month = c.monthName()
		} else {
			month = c.number(1, 2)
			ambiguous = day != month
			c.require(separator != " " && (o != unknownOrder || !ambiguous))
			if o == monthFirst {
				day, month = month, day
			}
		}
		c.require(c.skip(separator))
		year = c.number(4, 4)
	}
	days, exists := civilDays(year, month, day)
	c.require(exists)
	return days, ambiguous
}

// clock reads a time of day, as in 15:04, 15:04:05.25 or 3:04 PM.
func (c *cursor) clock() time.Duration {
	hour := c.number(1, 2)
	c.require(c.skip(":"))
	minute, second, micros := c.number(2, 2), 0, 0
	if c.skip(":") {
		if second = c.number(2, 2); c.skip(".") || c.skip(",") {
			places := min(c.digits(), 6)
			micros = c.number(1, 6) * int(powersOfTen[6-places])
			c.require(c.number(0, 6) == 0)
		}
	}
	if am := c.skip(" AM") || c.skip(" am"); am || c.skip(" PM") || c.skip(" pm") {
		c.require(hour >= 1 && hour <= 12)
		if hour %= 12; !am {
			hour += 12
		}
	}
	c.require(hour < 24 && minute < 60 && second < 60)
	return time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(micros)*time.Microsecond
}

// zone reads how far a time is ahead of UTC, as in Z, +02, -0330 or +05:30.
func (c *cursor) zone() time.Duration {
	if c.skip(" "); c.skip("Z") || c.skip("UTC") || c.skip("GMT") {
		return 0
	}
	behind := c.skip("-")
	c.require(behind || c.skip("+"))
	hours, minutes := c.number(2, 2), 0
	if c.skip(":") || c.rest != "" {
		minutes = c.number(2, 2)
	}
	c.require(hours < 24 && minutes < 60)
	ahead := time.Duration(hours*60+minutes) * time.Minute
	if behind {
		return -ahead
	}
	return ahead
}
