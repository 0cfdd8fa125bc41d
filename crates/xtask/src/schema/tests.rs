//! Small Go packages, through the parser to the two tables.

use super::go::Packages;
use super::*;

const PACKAGE: &str = "k8s.io/api/toys/v1beta1";

/// `fields` start at line 14.
fn source(fields: &str) -> String {
    format!(
        r#"package v1beta1
const GroupName = "toys.k8s.io"
const Blue Colour = "sky blue"
type Colour string
type TypeMeta struct {{}}
// +genclient
// +genclient:nonNamespaced
// +k8s:prerelease-lifecycle-gen:introduced=1.29
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// A Puppy is a toy.
type Puppy struct {{
	TypeMeta `json:",inline"`
{fields}
}}
// +structType=atomic
type Part struct {{
	Name string `json:"name" protobuf:"bytes,1"`
}}
"#
    )
}

fn tables(releases: &[&str]) -> Result<(String, String)> {
    let (mut table, mut catalogue) = (Table::default(), Catalogue::new("toys.Puppy shortNames=pup")?);
    for (minor, fields) in (33..).zip(releases) {
        let mut packages = Packages::default();
        packages.add_file(PACKAGE, "types.go", &source(fields))?;
        let messages = messages::read(&packages)?;
        table.add(Release(minor), &messages)?;
        catalogue.add(Release(minor), &messages)?;
    }
    Ok((table.render()?, catalogue.render()?))
}

fn fields_of_puppy(releases: &[&str]) -> Vec<String> {
    let text = tables(releases).unwrap().0;
    let (_, fields) = text.split_once("toys.v1beta1.Puppy object toys.k8s.io/v1beta1\n").unwrap();
    fields.lines().map(|line| line.trim().to_owned()).collect()
}

#[test]
fn reads_tags_and_markers() {
    let fields = r#"
        // +listType=map
        // +listMapKey=name
        Parts []Part `json:"parts" patchStrategy:"merge" patchMergeKey:"name" protobuf:"bytes,1"`
        // +optional

        // +default=ref(Blue)
        Colour *Colour `json:"colour" protobuf:"varint,2"` // +optional
        Part `json:"" protobuf:"bytes,3"`
        // +required
        Blobs map[Colour][]byte `json:"blobs,omitempty" protobuf:"bytes,4"`
        Hidden func() `json:"-"`"#;
    assert_eq!(
        fields_of_puppy(&[fields]),
        [
            "1 parts []toys.v1beta1.Part required patchStrategy=merge patchMergeKey=name listType=map listMapKeys=name",
            r#"2 colour *string required default="sky\u0020blue""#,
            "3 Part toys.v1beta1.Part inline",
            "4 blobs map[string]bytes omitempty required",
        ]
    );
    let part = "toys.v1beta1.Part struct\n  mapType=atomic\n  1 name string required default=\"\"\n";
    assert!(tables(&[fields]).unwrap().0.contains(part));
}

#[test]
fn lines_say_which_releases_have_them() {
    let [a, b, newer_b] = [
        r#"A *bool `json:"a,omitempty" protobuf:"varint,1"`"#,
        r#"B *bool `json:"b" protobuf:"varint,2"`"#,
        r#"B *bool `json:"b,omitempty" protobuf:"varint,2"`"#,
    ];
    assert_eq!(
        fields_of_puppy(&[b, &format!("{a}\n{b}"), newer_b]),
        ["1 a *bool omitempty @1.34", "2 b *bool required @1.33-1.34", "2 b *bool omitempty @1.35+"]
    );
}

#[test]
fn a_beta_resource_is_served_for_six_releases() {
    let [spec, status] = ["spec", "status"]
        .map(|name| format!("F{name} Part `json:\"{name}\" protobuf:\"bytes,{}\"`", name.len()));
    let catalogue = tables(&[&spec, &spec, &status]).unwrap().1;
    assert_eq!(
        catalogue.lines().skip(2).collect::<Vec<_>>(),
        [
            "toys.v1beta1.Puppy plural=puppies scope=Cluster served=1.33-1.34 shortNames=pup \
             verbs=create,delete,deletecollection,get,list,patch,update,watch",
            "  status verbs=get,patch,update @1.35+",
        ]
    );
}

/// `--check` needs the Go source, and this does not.
#[test]
fn the_catalogue_has_every_fact_of_served_txt() {
    let (served, catalogue) = (read("served.txt").unwrap(), read("resources.txt").unwrap());
    Catalogue::new(&served).unwrap();
    for line in served.lines().filter(|line| !line.starts_with('#')) {
        let (name, facts) = line.split_once(' ').unwrap();
        let (start, kind) = name.rsplit_once('.').unwrap();
        let (start, end) = (format!("{start}."), format!(".{kind} "));
        let versions: Vec<_> =
            catalogue.lines().filter(|found| found.starts_with(&start) && found.contains(&end)).collect();
        assert!(!versions.is_empty() || kind.contains('/'), "{name}");
        for version in versions {
            for fact in facts.split(' ').filter(|&fact| fact != "served=never") {
                assert!(version.split(' ').any(|word| word == fact), "{fact} is not in {version}");
            }
        }
    }
}

#[test]
fn what_is_not_understood_is_named_with_its_file_and_line() {
    let earlier = r#"A bool `json:"a" protobuf:"varint,1"`"#;
    for (line, cause) in [
        (r#"B uint16 `json:"b" protobuf:"varint,2"`"#, "the type uint16"),
        (r#"B [][]string `json:"b" protobuf:"bytes,2"`"#, "this type is not supported"),
        (r#"B map[int32]bool `json:"b" protobuf:"bytes,2"`"#, "keys must be strings"),
        (r#"B int64 `json:"b,string" protobuf:"varint,2"`"#, "the JSON option `string`"),
        (r#"B Part `json:"b,omitzero" protobuf:"bytes,2"`"#, "`omitzero` is not supported"),
        (r#"B []Part `json:"b" patchStrategy:"zip" protobuf:"bytes,2"`"#, "patchStrategy is `zip`"),
        (r#"B bool `json:"b"`"#, "no protobuf number"),
        (r#"B bool `json:"b" protobuf:"varint,1"`"#, "`1 b bool` clashes with `1 a bool`"),
        ("B = bool", "this is not Go"),
    ] {
        let error = format!("{:#}", tables(&[&format!("{earlier}\n{line}")]).unwrap_err());
        assert!(error.starts_with(&format!("{PACKAGE}/types.go:15: ")) && error.contains(cause), "{error}");
    }
}
