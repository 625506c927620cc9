//! A request to the compiler, together with what to do with its response.

use protocol::request::{AnyRequest, EncodedResponse, Request, VersionMismatch};

use crate::session::Session;

type Handler = Box<dyn FnOnce(&mut Session, &EncodedResponse) -> Result<(), VersionMismatch>>;

/// The request's type decides the type that the handler takes, so the two cannot be mismatched.
pub struct Query {
    pub request: AnyRequest,
    handler: Handler,
}

impl Query {
    pub fn new<R: Request>(
        request: R,
        handler: impl FnOnce(&mut Session, R::Response) + 'static,
    ) -> Self {
        let handler = move |session: &mut Session, response: &EncodedResponse| {
            handler(session, response.decode::<R>()?);
            Ok(())
        };
        Self { request: request.into(), handler: Box::new(handler) }
    }

    pub fn handle(
        self,
        session: &mut Session,
        response: &EncodedResponse,
    ) -> Result<(), VersionMismatch> {
        (self.handler)(session, response)
    }
}
