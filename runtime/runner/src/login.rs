//! Signing in at a window, and moving logins between machines.

use serde_json::Value;
use tap_daemon::{Bundle, Login, Request, Seat};
use tap_kernel::{Code, Error, Result};
use tap_net::{site_of, wall};
use url::Url;

use crate::{Options, Runner, Runtime};

impl Runner {
    /// The page to sign in at: an address, a host, or the front page of a site that has taps.
    pub async fn login_page(&self, place: &str) -> Result<Url> {
        let is_address = place.contains(['.', ':']);
        let files = match self.library.site(place) {
            Err(_) if is_address => return tap_net::typed_url(place),
            files => files?,
        };
        let pages: Vec<_> = self.manifests(&files).await.into_iter().filter_map(|it| it.ok()?.front_page()).collect();
        let is_own = |url: &&Url| site_of(url).contains(&files[0].site);
        pages.iter().find(is_own).or(pages.first()).cloned().ok_or_else(|| {
            Error::new(Code::Usage, format!("no tap of `{place}` names its address"))
                .hint("Give the address, as in `tap login https://example.com`.")
        })
    }

    /// Opens a window, and waits until the user closes it or `done` resolves.
    pub async fn sign_in(&self, url: &Url, options: &Options, done: impl Future<Output = ()>) -> Result<Login> {
        let seat = self.own_seat(&Options { headed: true, ..options.clone() })?;
        let link = seat.link().await?;
        let opening_failed = async {
            match seat.visit(url, &options.limits()).await {
                Ok(_) => std::future::pending().await,
                // The user may close the window before the page has loaded.
                Err(error) if error.code == Code::NoBrowser => Ok(()),
                Err(error) => Err(error),
            }
        };
        let late = async {
            let Some(time) = options.timeout else { return std::future::pending().await };
            tokio::time::sleep(time).await;
            Error::new(Code::Timeout, "the sign-in was not finished in time")
        };
        tokio::select! {
            outcome = opening_failed => outcome?,
            closed = link.ask::<()>(Request::WatchLogin) => closed?,
            () = done => {}
            error = late => return Err(error),
        }
        let login = link.ask(Request::FinishLogin(url.clone())).await?;
        seat.release(false).await?;
        self.check_login(url, options).await?;
        options.profile(&self.home)?.remember(Login::clone(&login)).map(|()| login)
    }

    /// A page that still leads to a sign-in form shows that there is no login.
    async fn check_login(&self, url: &Url, options: &Options) -> Result<()> {
        let seat = self.own_seat(options)?;
        let page = seat.visit(url, &options.limits()).await?;
        seat.release(false).await?;
        match page.and_then(|it| wall::likely(&it.head, &it.html, &options.limits())) {
            Some(wall) if wall.code == Code::LoginRequired => {
                Err(wall.hint("The sign-in was not finished. Run `tap login` again."))
            }
            _ => Ok(()),
        }
    }

    /// With no site, all that the profile holds.
    pub async fn export_logins(&self, site: Option<&str>, options: &Options) -> Result<Bundle> {
        let site = match site {
            Some(site) => Some(self.login_site(site, options).await?),
            None => None,
        };
        self.ask(options, Request::Export(site)).await
    }

    /// Gives the number of cookies that the browser refused.
    pub async fn import_logins(&self, bundle: Bundle, options: &Options) -> Result<usize> {
        self.ask(options, Request::Import(bundle)).await
    }

    /// Gives the site whose login is gone.
    pub async fn forget_login(&self, site: &str, options: &Options) -> Result<String> {
        let site = self.login_site(site, options).await?;
        self.ask::<Value>(options, Request::Forget(site.clone())).await.map(|_| site)
    }

    async fn login_site(&self, place: &str, options: &Options) -> Result<String> {
        let known = options.profile(&self.home)?.logins()?.into_iter().find(|it| it.site.eq_ignore_ascii_case(place));
        match known {
            Some(login) => Ok(login.site),
            None => Ok(site_of(&self.login_page(place).await?)),
        }
    }

    async fn ask<T: serde::de::DeserializeOwned>(&self, options: &Options, request: Request) -> Result<T> {
        self.own_seat(options)?.link().await?.ask(request).await
    }

    fn own_seat(&self, options: &Options) -> Result<Seat> {
        if options.cdp.is_some() || !matches!(options.runtime, Runtime::Auto | Runtime::Chrome) {
            return Err(Error::new(Code::Usage, "logins are kept only in tap's own Chrome")
                .hint("In another browser, sign in as you always do."));
        }
        Options { session: None, runtime: Runtime::Chrome, ..options.clone() }.seat(
            &self.home,
            ["", ""],
            Default::default(),
        )
    }
}
