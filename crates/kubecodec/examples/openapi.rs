//! Writes the OpenAPI documents of the newest release's resources, and of the CRDs in some files, to a folder.
//!
//!     cargo run --features patch --example openapi -- FOLDER [CRD_FILE...]

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use http_body_util::BodyExt;
use kubecodec::endpoint::{CustomResourceDefinition, OpenApi};
use kubecodec::object::Document;
use kubecodec::schema::Release;
use kubecodec::{Codec, Resource, ResourceBuilder};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args_os().skip(1);
    let folder = PathBuf::from(arguments.next().ok_or("name a folder to write to")?);
    let newest = Release::all().next_back().ok_or("there is no release")?;
    let openapi = OpenApi::new(Resource::all_builtin(newest).map(ResourceBuilder::build));
    for file in arguments {
        for document in Codec::new().read_file(fs::read(file)?)?.1 {
            let Document::Object(object) = document else { return Err("expected a CRD".into()) };
            let definition = CustomResourceDefinition::from_object(&object)?;
            for version in definition.served_versions() {
                openapi.insert(definition.builder(version)?.build());
            }
        }
    }

    let get = async |path: &str| -> Result<_, Box<dyn Error>> {
        let request = http::Request::get(format!("/openapi/{path}")).body(())?;
        Ok(openapi.respond(&request).await.ok_or("no such document")?.collect().await?.to_bytes())
    };
    let index: serde_json::Value = serde_json::from_slice(&get("v3").await?)?;
    let v3 = index["paths"].as_object().into_iter().flatten().map(|(path, _)| format!("v3/{path}"));
    for path in v3.chain(["v2".to_owned()]) {
        fs::write(folder.join(format!("{}.json", path.replace('/', "_"))), get(&path).await?)?;
    }
    Ok(())
}
