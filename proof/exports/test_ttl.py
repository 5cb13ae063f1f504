"""A design's `ttl` enables Time to Live in the definition, on the attribute that the generated code writes."""

import hcl2
import yaml

from .cases import GALLERY_DIRECTORY, run_keyheat
from .cloudformation import find_resources
from .test_definitions import unquote_strings

SCENARIO = GALLERY_DIRECTORY / "ttl.toml"


def export_design(kind):
    return run_keyheat("export", SCENARIO, "--design", "TTL", "--as", kind)


def test_definitions_and_code_agree_on_the_ttl_attribute():
    [table] = find_resources(yaml.safe_load(export_design("cloudformation")), "::Table")
    attribute = table["TimeToLiveSpecification"]["AttributeName"]
    assert table["TimeToLiveSpecification"]["Enabled"] is True

    [resource] = unquote_strings(hcl2.loads(export_design("terraform")))["resource"]
    [terraform_table] = resource["aws_dynamodb_table"].values()
    [ttl] = terraform_table["ttl"]
    assert (ttl["attribute_name"], ttl["enabled"]) == (attribute, True)

    assert f'"{attribute}"' in export_design("python")
