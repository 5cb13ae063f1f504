import os

from pynamodb import attributes as fields
from pynamodb.constants import PAY_PER_REQUEST_BILLING_MODE, STREAM_NEW_AND_OLD_IMAGE
from pynamodb.indexes import (
    AllProjection,
    GlobalSecondaryIndex,
    IncludeProjection,
    KeysOnlyProjection,
    LocalSecondaryIndex,
)
from pynamodb.models import Model

PREFIX = os.environ.get("ORCHARD_PREFIX", "orchard")


class ByPicker(GlobalSecondaryIndex):
    class Meta:
        projection = IncludeProjection(["weight"])
        read_capacity_units = 3
        write_capacity_units = 4

    picker = fields.UnicodeAttribute(hash_key=True, attr_name="who")
    picked_at = fields.UTCDateTimeAttribute(range_key=True)


class ByWeight(LocalSecondaryIndex):
    class Meta:
        index_name = "by-weight"
        projection = KeysOnlyProjection()

    tree = fields.BinaryAttribute(hash_key=True, legacy_encoding=False)
    weight = fields.NumberAttribute(range_key=True)


class Expiring(Model):
    expires = fields.TTLAttribute(null=True, attr_name="exp")


class Harvest(Expiring):
    class Meta:
        table_name = f"{PREFIX}-harvests"
        read_capacity_units = 2 * 10
        write_capacity_units = 7
        stream_view_type = STREAM_NEW_AND_OLD_IMAGE

    tree = fields.BinaryAttribute(hash_key=True, legacy_encoding=False)
    picked_at = fields.UTCDateTimeAttribute(range_key=True)
    picker = fields.UnicodeAttribute(attr_name="who")
    weight = fields.NumberAttribute()
    by_picker = ByPicker()
    by_weight = ByWeight()


class ByLength(GlobalSecondaryIndex):
    class Meta:
        index_name = "by-length"
        projection = AllProjection()

    length = fields.NumberAttribute(hash_key=True)


class Tool(Model):
    class Meta:
        table_name = PREFIX + "-tools"
        billing_mode = PAY_PER_REQUEST_BILLING_MODE

    shed = fields.UnicodeAttribute(hash_key=True, attr_name="PK")
    serial = fields.NumberAttribute(range_key=True, attr_name="SK")
    kind = fields.DiscriminatorAttribute()


class Ladder(Tool, discriminator="ladder"):
    length = fields.NumberAttribute()
    by_length = ByLength()


class Basket(Tool, discriminator="basket"):
    liters = fields.NumberAttribute()
