"""What `hardwon` alone and `hardwon status` say of a project."""
