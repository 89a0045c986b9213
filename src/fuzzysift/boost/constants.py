"""The tuned constants of the fit. They were chosen on the benchmarks' tuning tables."""

# Every part is fitted on this many folds and averaged. The held-out rows make each choice.
FOLDS = 5
# Quantiles need no more rows than this.
SORTED_ROWS = 51_200
# The ridge parts are smooth and the blend has few weights, so more rows than this add little.
RIDGE_ROWS = 8192
# Enough quantiles of each column to average a term over, and few enough to save with the model.
REFERENCE_ROWS = 256

# Steps without progress after which a ridge part stops. Lines wait longest: among correlated
# columns the signal may show only under a weak penalty.
PATIENCE = {"lines": 8, "curves": 4, "broad interactions": 3}
# The ridge penalty for each row, with cells scaled to a total variance of 1. It starts strong
# enough for pure noise, and decays slowly enough for one step to keep up with it.
FIRST_PENALTY, PENALTY_DECAY = 0.02, 0.75
# A step that lowers the held-out loss by a smaller share than this is within its noise.
RIDGE_PROGRESS = 3e-4
MOST_STEPS = 200
# The value of the intercept's line, which sets how freely the intercept moves.
INTERCEPT_SCALE = 0.3
# A part gives up if this many more steps like its last would leave it this far behind the best.
LOOK_AHEAD, TRAILING = 6, 1.25

# Pieces of a curve, fewer where the table of memberships would pass this size.
CURVE_PIECES, CURVE_VALUES = 8, 2**22
# Levels with a step of their own among the lines. Rarer ones are left to the boosted part.
MOST_LEVELS = 64
# Grids of wide sets. More or deeper ones cost time and gained nothing.
BROAD_TERMS, BROAD_DEPTH = 64, 4
# How freely a level's step, a line beside a curve, and a curve's piece move, against a line's 1.
LEVEL_SCALE, LINE_SCALE, PIECE_SCALE = 1.4, 0.7, 2.5

# A table is wide from this many numeric columns, unless it has this many independent rows for each.
WIDE_COLUMNS, ROWS_PER_COLUMN = 50, 5
# The exact fits take the cube of the table's smaller side, and the square of a typical unit's rows.
MOST_SIDE, LARGEST_UNIT = 3000, 200
# From a flat fit to one that interpolates, for features with a total variance of 1.
EXACT_PENALTIES = tuple(10 ** (1 - step / 2) for step in range(17))
# The quantiles through which a normal score is drawn.
SCORE_NODES = (0.01, 0.1, 0.35, 0.65, 0.9, 0.99)
# Neighbouring columns this alike are points of one curve, whose derivatives lose its baseline.
SPECTRUM_CORRELATION = 0.9
# The smoothing in points, and the order. A second derivative needs more smoothing than a first.
DERIVATIVES = {"first derivative": (2.0, 1), "second derivative": (5.0, 2)}

# Boosting progresses if the held-out loss falls by a share of PROGRESS / √rows, about its noise.
PROGRESS, LEAST_PROGRESS = 0.05, 5e-4
# Stages without progress after which boosting stops.
STAGE_PATIENCE = 2
# Four axes fit in registers, and hold most interactions.
DEPTH = 4
# A table of this many rows that is still being learned after this many rounds has fine detail.
DETAIL_ROWS, DETAIL_ROUNDS = 1024, 40
# A Newton step overshoots where curvature has vanished, so it is cut to this.
LONGEST_STEP = 4.0
# A search for axes leaves out a tenth of a small table, for variety. Of a longer one it sees this
# many rows, or this share if that is more.
SEARCH_SHARE, SEARCH_ROWS, LONG_SEARCH_SHARE = 0.9, 32_768, 1 / 16
# Averaging folds gains less the longer the table, so only enough are boosted to pass over this
# many rows, and to hold out this many of the rarest class.
BOOSTED_ROWS, RAREST_HELD_OUT = 20_000, 300
# A ramp's reach on each side of the best cut, as a share of the bins: from a step to a trend.
REACHES = (0.0, 0.06, 0.15, 0.35)
# How often a term starts from inputs that the screening found to act together.
SEED_SHARE = 0.5

# Penalties that hold the parts' weights near each other and their sum near 1, since on a small
# table the held-out rows cannot tell the parts apart.
EVEN_WEIGHTS, UNIT_SUM = 2.0, 2.0
# The blend has converged once a step gains less log likelihood than this.
BLEND_STEPS, BLEND_TOLERANCE = 30, 0.01
