"""The constants that trade one kind of error for another. Privacy depends on none of them."""

# Shares of what is left of the budget when a step begins.
ROWS = 0.01
SCREEN = (0.13, 0.22, 0.05)  # of the items, of the pairs, and of a usual level of triples
RETEST = (0.15, 0.23, 0.08)
DENSE_RETEST = 0.15  # of the doubtful items, before they are put in tables
LARGE_COUNTS = 0.1  # one more pass for the counts of `LARGE` thresholds or more
LOADS = 0.1  # of a pass, to choose its clip
RANKING = 0.15  # top rules: the order of the items
DRAWS = 0.6  # top rules: the draws; the rest counts the winners

# In standard deviations.
HOPE = 1.4  # a candidate is kept, and measured again, while it is this near the threshold
SETTLED = 2.5  # a candidate this far above the threshold needs no retest
FAINT = 0.7  # below this a count is taken for none
CLEAR = 1.4  # a reported count is at least this
CHANCE = 0.14  # and an item's is this, for each doubling of the catalogue
SURE = 3.3  # a bin or a cell of this size is believed as it is
LARGE_CELL = 8.0  # a cell of this size is split further

# What the models get wrong, as relative standard deviations.
CLIPPING_ERROR = 0.3  # for each unit of spread in the rows' weights
SHARED_ERROR = 0.2  # the correlation between two passes' errors, as both clip the same rows
CAPPING_ERROR = 0.5  # vertical: of the part of a count that the caps took
PAIR_ERROR = (0.5, 0.35)  # of independence as a guess at a pair: of the guess, and of the threshold
TABLE_ERROR = 0.25  # of independence within a table's small cells

TAIL_DECAY = (0.45, 0.7)  # of a histogram of loads where noise hides it: the usual, and the slowest
USUAL_LEVEL = 150  # candidates; a smaller level gets one pass, and a larger one more of the budget
LARGE = 4
DENSE = 0.3  # tables need the average row to hold this share of the items that matter
TABLE_ITEMS = 7

# Thresholds, in times the noise of one count that had the whole budget.
LEAST_THRESHOLD = 10  # a lower one is raised to this
LOW_THRESHOLD = 60  # under this, much is missed
TABLES_BELOW = 30_000  # over this, passes are nearly exact, and a model would only lose

WINDOW = 5  # top rules: the items of a window or a bin
BINS_PER_ROW = 2
BINNINGS = 3  # of HCRPlus
RULE_SUPPORT = 1 / 150  # rules from itemsets, with no threshold given: the least support
RULE_PAIRS = 10  # and about the most frequent pairs for each rule
