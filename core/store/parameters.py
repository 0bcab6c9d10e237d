"""Names the parameters of the queries that are built once. Building a large query costs more than running it."""

from sqlalchemy import Integer, Text, bindparam

from core.store.schema import Id, Moment

DESK = bindparam("desk", type_=Id)
READER = bindparam("reader", type_=Text)
SINCE = bindparam("since", type_=Moment)
BEFORE = bindparam("before", type_=Moment)
MOST = bindparam("most", type_=Integer)
IDS = bindparam("ids", type_=Id, expanding=True)
