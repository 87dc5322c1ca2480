"""The constants that trade one kind of error for another. Privacy depends on none of them."""

# Shares of what is left of the budget when a step begins.
ROWS = 0.01
SCREEN = (0.12, 0.25, 0.06)  # of the items, of the pairs, and of the triples; later levels get less
RETEST = (0.14, 0.25, 0.10)
DENSE_RETEST = 0.15  # of the doubtful items, before they are put in tables
LARGE_COUNTS = 0.12  # one more pass for the counts of `LARGE` thresholds or more
LOADS = 0.1  # of a pass, to choose its clip
RANKING = 0.15  # top rules: the order of the items
DRAWS = 0.6  # top rules: the draws; the rest counts the winners

# In standard deviations of the noise.
HOPE = 1.4  # a candidate is kept, and measured again, while it is this near the threshold
SETTLED = 2.5  # a candidate this far above the threshold needs no retest
FAINT = 1.0  # below this a count is taken for none
CLEAR = 2.5  # a reported count is at least this
SURE = 3.3  # a bin or a cell of this size is believed as it is
LARGE_CELL = 8.0  # a cell of this size is split further

# What the models get wrong, as relative standard deviations.
CLIPPING_ERROR = 0.3  # for each unit of spread in the rows' weights
CAPPING_ERROR = 0.5  # vertical: of the part of a count that the caps took
PAIR_ERROR = (0.5, 0.4)  # of independence as a guess at a pair: of the guess, and of the threshold
TABLE_ERROR = 0.25  # of independence within a table's small cells

LARGE = 4
TAIL_DECAY = 0.4  # from one bin of a histogram of loads to the next, where noise hides them
DENSE = 0.3  # tables need the average row to hold this share of the items that matter
TABLE_ITEMS = 7
TABLES_BELOW = 30_000  # a threshold of more times the least possible noise is better met by passes

WINDOW = 5  # top rules: the items of a window or a bin
BINS_PER_ROW = 2
BINNINGS = 3  # of HCRPlus
RULE_FLOOR = 60  # rules from itemsets: the lowest threshold, in times the least possible noise
