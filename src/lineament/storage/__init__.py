"""Tables, queries, migrations and the vector index. No other package knows SQL.

A function here takes the `Connection` of a transaction that `Database.reading` or `Database.writing` has begun.
"""
