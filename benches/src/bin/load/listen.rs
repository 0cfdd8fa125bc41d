//! A plain HTTP/1.1 server.

use std::convert::Infallible;

use anyhow::Result;
use http::{Request, Response};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

pub async fn serve<B>(
    listener: TcpListener,
    respond: impl Fn(Request<Incoming>) -> Response<B> + Clone + Send + 'static,
) -> Result<()>
where
    B: Body<Data: Send, Error: std::error::Error + Send + Sync> + Send + 'static,
{
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let respond = respond.clone();
        let service = service_fn(move |request| std::future::ready(Ok::<_, Infallible>(respond(request))));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}
