# Agents keep the strict defaults, while a job whose SQL is reviewed, such as dbt, gets room.
# Give the job its own DSN and login: whoever can use this entry gets these limits.

defaults:
  max_cost: 50

dsns:
  # For the DSN of this name, and for CostFencePolicy=dbt or COSTFENCE_POLICY=dbt.
  dbt:
    max_cost: 20000     # still stops a join that lost its condition
    unpriced: allow     # index builds, SQL built at run time, and batches that create and then read
    max_seconds: 3600   # the only limit on what has no price
    leash_seconds: 0
